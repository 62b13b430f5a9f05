package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// AgentKey, in a thread's metadata, names the agent whose conversation it is.
const AgentKey = "agent_name"

// AgentOf gives the agent that a thread's or a run's metadata names, or "".
func AgentOf(metadata record.Metadata) (name string) {
	_ = json.Unmarshal(metadata[AgentKey], &name) // Metadata is a client's, so it may be anything.
	return name
}

var errAwaitsPerson = errors.New("the conversation is waiting for the user's decision")

// notFree says why a plugin's run must wait for a thread that no run holds. A new message would withdraw a question
// to the person, and a thread whose gateway has just died is listed as busy until it is known whether it has one.
var notFree = map[record.ThreadStatus]error{record.ThreadInterrupted: errAwaitsPerson, record.ThreadBusy: agent.ErrBusy}

// agentFor gives the options of a plugin's run. In a conversation that exists, its own agent is the default.
func (p pluginThreads) agentFor(ctx context.Context, c hostfuncs.Caller, request hostfuncs.RunRequest) (AgentOptions, error) {
	options := AgentOptions{userID: c.UserID, Thinking: true, Name: request.Agent}
	if !p.threadsInStore() {
		return options, hostfuncs.Errorf(hostfuncs.ErrInvalid, "this program keeps no conversations in which to start a run")
	}
	if !request.NewThread {
		t, _, err := p.find(ctx, c, request.ThreadID)
		if err != nil {
			return options, err
		}
		options.Name = cmp.Or(options.Name, AgentOf(t.Metadata))
	}
	return options, nil
}

func (p pluginThreads) CheckRun(ctx context.Context, c hostfuncs.Caller, request hostfuncs.RunRequest) error {
	options, err := p.agentFor(ctx, c, request)
	if err != nil {
		return err
	}
	if _, err := p.ModelFor(ctx, options); err != nil {
		return startFailure(&AgentError{err})
	}
	return nil
}

func (p pluginThreads) StartRun(ctx context.Context, c hostfuncs.Caller, request hostfuncs.RunRequest) error {
	// This is asked again once the thread is held. Here it finds a run that is itself holding the thread.
	if err := p.notStarted(ctx, c, request); err != nil {
		return startFailure(err)
	}
	options, err := p.agentFor(ctx, c, request)
	if err != nil {
		return err
	}
	_, reader, err := p.App.StartRun(ctx, options, p.request(c, request, options))
	if err != nil {
		return startFailure(err)
	}
	reader.Close()
	p.Logger.InfoContext(ctx, "a plugin started a run", "audit", "plugin_run",
		"plugin", c.Namespace, "user", c.UserID, "thread", request.ThreadID, "run", request.RunID, "depth", request.Depth)
	return nil
}

// notStarted gives record.ErrExists for a run that has been.
func (p pluginThreads) notStarted(ctx context.Context, c hostfuncs.Caller, request hostfuncs.RunRequest) error {
	_, err := p.Store.Run(ctx, c.UserID, request.ThreadID, request.RunID)
	if errors.Is(err, record.ErrNotFound) {
		return nil
	}
	return cmp.Or(err, record.ErrExists)
}

func (p pluginThreads) request(c hostfuncs.Caller, request hostfuncs.RunRequest, options AgentOptions) runs.Request {
	mark := record.Metadata{agent.PluginKey: jsonString(c.Namespace)}
	// A crash can leave the message stored and the run not. With an ID, the next attempt's replaces it.
	prompt := agent.Message{Role: agent.RoleHuman, ID: "prompt-" + request.RunID, Text: request.Prompt, Extra: maps.Clone(mark)}
	req := runs.Request{
		ID: request.RunID, Depth: request.Depth, Strategy: runs.Reject, AssistantID: cmp.Or(options.Name, LeadAgentID), Metadata: mark,
		// Plugins leave the person half of the runs that they may have under way.
		Limit: (int(p.Config.Server.MaxRunsPerUser) + 1) / 2,
		Input: agent.Input{Principal: identity.Principal{UserID: c.UserID}, ThreadID: request.ThreadID, Messages: []agent.Message{prompt}},
		Precondition: func(held context.Context, t record.Thread) error {
			return cmp.Or(p.notStarted(held, c, request), notFree[t.Status])
		},
		Translate: func(string, func(string, any)) func(agent.Event) { return func(agent.Event) {} },
	}
	if translate := p.background.translate; translate != nil {
		req.Translate = translate(request.ThreadID)
	}
	if request.NewThread {
		req.CreateThread, req.ThreadMetadata, req.Input.Update.Title = true, maps.Clone(mark), request.Title
		if options.Name != "" {
			req.ThreadMetadata[AgentKey] = jsonString(options.Name)
		}
	}
	return req
}

func jsonString(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return encoded
}

// startFailure sorts the errors of a run's start as hostfuncs.Threads asks.
func startFailure(err error) error {
	_, noAgent := errors.AsType[*AgentError](err)
	switch {
	case errors.Is(err, record.ErrExists):
		return nil
	case errors.Is(err, agent.ErrBusy):
		return hostfuncs.Errorf(hostfuncs.ErrFailed, "the conversation is busy")
	case noAgent && errors.Is(err, fs.ErrNotExist), errors.Is(err, agent.ErrInvalidInput):
		return hostfuncs.Errorf(hostfuncs.ErrInvalid, "%v", err)
	case noAgent, errors.Is(err, errAwaitsPerson):
		return hostfuncs.Errorf(hostfuncs.ErrFailed, "%v", err)
	case errors.Is(err, record.ErrTooManyRuns), errors.Is(err, diskroom.ErrNone):
		return hostfuncs.Errorf(hostfuncs.ErrLimit, "%v", err)
	case errors.Is(err, record.ErrNotFound):
		return errNoThread
	}
	return err
}

// continuedDepth is the depth of a run that a client asks for. A person's message begins a new chain.
// An approval, or a run that goes on after an interruption, stays in the chain of the thread's last run.
func (a *App) continuedDepth(ctx context.Context, in agent.Input) (int, error) {
	fromPerson := func(m agent.Message) bool { return m.Role == agent.RoleHuman && m.Plugin() == "" }
	if !a.threadsInStore() || slices.ContainsFunc(in.Messages, fromPerson) || slices.ContainsFunc(in.Update.Messages, fromPerson) {
		return 0, nil
	}
	t, err := a.Store.Thread(ctx, in.Principal.UserID, in.ThreadID)
	if errors.Is(err, record.ErrNotFound) {
		return 0, nil
	}
	return t.Depth, err
}

package app

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
)

// StartRun starts a turn, and is the only way to: HTTP, the commands and the embedded client all
// come here. It fills in the request's agent, and returns once that has accepted the input.
func (a *App) StartRun(ctx context.Context, options AgentOptions, req runs.Request) (*runs.Run, runs.Stream, error) {
	if err := checkKey(agent.ThreadKey{UserID: req.Input.Principal.UserID, ThreadID: req.Input.ThreadID}); err != nil {
		return nil, nil, err
	}
	var err error
	if req.Input.Resume != nil && a.threadsInStore() {
		if options, err = a.waitingOptions(ctx, req.Input, options); err != nil {
			return nil, nil, err
		}
	}
	options.userID = req.Input.Principal.UserID // It is not among the options that a run records.
	if options.off, err = a.switchedOff(ctx, options.userID); err != nil {
		return nil, nil, err
	}
	if req.Agent, err = a.Agent(ctx, options); err != nil {
		return nil, nil, &AgentError{err}
	}
	if req.Depth == 0 {
		if req.Depth, err = a.continuedDepth(ctx, req.Input); err != nil {
			return nil, nil, err
		}
	}
	req.Options = withContext(req.Options, options)
	req.Input.Unattended = req.Input.Unattended || req.Temporary
	req.Unlisted = !a.threadsInStore()
	a.callAfterRun(&req)
	return a.Runs.Start(ctx, req)
}

// AgentError means that there is no agent with a run's options. Its text names no path of the host.
type AgentError struct{ error }

func (e *AgentError) Unwrap() error { return e.error }

// Stream is StartRun for a caller in this process, which takes each event as it comes. Leaving
// the loop cancels the run. A cancelled run waits for no reader, so Close may be called from inside the loop.
func (a *App) Stream(ctx context.Context, options AgentOptions, in agent.Input) iter.Seq2[agent.Event, error] {
	return func(yield func(agent.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		events := make(chan agent.Event)
		// lost is why an event was dropped. The agent may still finish, but the caller has not seen all of the turn.
		var lost atomic.Pointer[error]
		run, _, err := a.StartRun(ctx, options, runs.Request{
			Input: in, Strategy: runs.Reject, AssistantID: LeadAgentID, CreateThread: true,
			Emit: func(running context.Context, e agent.Event) {
				if lost.Load() != nil {
					return
				}
				select {
				case events <- e:
				case <-running.Done():
					lost.Store(new(context.Cause(running)))
				}
			},
		})
		if err != nil {
			yield(agent.Event{}, err)
			return
		}
		defer func() { // also if the loop's body panics
			cancel()
			<-run.Done()
		}()
		for {
			select {
			case e := <-events:
				if !yield(e, nil) {
					return
				}
			case <-run.Done():
				if err := run.Err(); err != nil {
					yield(agent.Event{}, err)
				} else if cause := lost.Load(); cause != nil {
					yield(agent.Event{}, *cause)
				}
				return
			}
		}
	}
}

// LeadAgentID is what runs and the HTTP API call the lead agent.
const LeadAgentID = "lead_agent"

// Speaks reports whether a message is something that the agent says to the user: a reply with
// text, one that is not whole, or a clarifying question. The last such message is a turn's answer.
func Speaks(m agent.Message) bool {
	return m.Role == agent.RoleAI && (m.Text != "" || m.Ending() != agent.EndingFinished) ||
		m.Role == agent.RoleTool && m.Name == "ask_clarification" && !m.IsError
}

// Interrupt cancels every run and refuses new ones, which ends their streams. It
// waits for them until ctx is done. Plugins and the store stay open.
func (a *App) Interrupt(ctx context.Context) {
	a.Changes.stop()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		a.Runs.Close()
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

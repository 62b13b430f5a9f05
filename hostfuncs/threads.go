package hostfuncs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

const (
	// MaxDepth is how long a chain of runs that plugins start can be.
	MaxDepth = 3
	// MaxThreadBytes bounds a file of a conversation, and a page of its messages.
	MaxThreadBytes = 8 << 20

	maxRunsInCall  = 8
	maxRunBytes    = 256 << 10
	maxThreadsPage = 1000
	maxID          = 128
)

var newThreadID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Threads gives plugins their callers' conversations. What is another user's is an ErrNotFound.
type Threads interface {
	// List gives conversations without their messages, the most recently changed first.
	List(ctx context.Context, c Caller, limit, offset int) ([]Thread, error)
	// Get gives a conversation with at most limit messages: the newest, or those before the one with that ID.
	Get(ctx context.Context, c Caller, threadID string, limit int, before string) (Thread, error)
	// ReadFile reads a clean path under /mnt/user-data/outputs.
	ReadFile(ctx context.Context, c Caller, threadID, path string) ([]byte, error)
	// Run gives the status of a run that has been started.
	Run(ctx context.Context, c Caller, threadID, runID string) (Run, error)
	// CheckRun says why a run could never start, such as for a name that no agent has.
	CheckRun(ctx context.Context, c Caller, request RunRequest) error
	// StartRun starts a run and does not wait for it, making the conversation if the request has NewThread. It does nothing
	// if that run has been started before. After an ErrInvalid or an ErrNotFound it is given up, and after any other error tried again.
	StartRun(ctx context.Context, c Caller, request RunRequest) error
}

// Thread is a conversation.
type Thread struct {
	ID    string `json:"thread_id"`
	Title string `json:"title"`
	// Status is "idle", "busy", "interrupted" or "error".
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Messages are oldest first. More means that there are earlier ones.
	Messages []Message `json:"messages,omitempty"`
	More     bool      `json:"more,omitzero"`
	// Outputs are the paths of the files that were presented in it.
	Outputs []string `json:"outputs,omitempty"`
}

// Message is the part of a conversation's message that plugins see, in hooks too. Its keys are LangChain's.
type Message struct {
	ID string `json:"id,omitempty"`
	// Type is "human", "ai", "tool" or "system".
	Type    string `json:"type"`
	Content string `json:"content"`
	// ToolCalls are those of an "ai" message.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// Name and ToolCallID say which call a "tool" message answers.
	Name       string `json:"name,omitempty"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	IsError    bool   `json:"is_error,omitzero"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// Run is one turn of the agent.
type Run struct {
	ThreadID string `json:"thread_id"`
	ID       string `json:"run_id"`
	// Status is "pending", "running", "success", "interrupted", "timeout" or "error".
	Status string `json:"status"`
}

// RunRequest is a run that a plugin starts for its caller.
type RunRequest struct {
	ThreadID string `json:"thread_id"`
	RunID    string `json:"run_id"`
	// NewThread means that the run makes its conversation unless the user has it by then, with that Title if there is one.
	NewThread bool   `json:"new_thread,omitempty"`
	Title     string `json:"title,omitempty"`
	// Prompt is the message, which is the plugin's and not the user's.
	Prompt string `json:"prompt"`
	// Agent is a named agent, or empty for the lead agent.
	Agent string `json:"agent,omitempty"`
	// Depth is the Call.Depth of the hooks and tools that the run calls.
	Depth int `json:"depth"`
}

// useThreads checks the grant, and the ids among a guest's arguments.
func (s *Session) useThreads(need ThreadAccess, ids ...[]byte) (Threads, error) {
	what := map[ThreadAccess]string{ThreadsRead: "reading conversations", ThreadsRun: "starting a run"}[need]
	if err := s.require(what, Permissions{Threads: need}, func(p Permissions) bool { return threadLevels.includes(p.Threads, need) }); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if len(id) == 0 || len(id) > maxID {
			return nil, errorf(statusInvalid, "an id has 1 to %d bytes", maxID)
		}
	}
	if s.host.services.Threads == nil {
		return nil, noService("conversations")
	}
	return s.host.services.Threads, nil
}

func checkPage(limit *int, offset int) error {
	*limit = cmp.Or(*limit, 100)
	if *limit < 0 || *limit > maxThreadsPage || offset < 0 {
		return errorf(statusInvalid, "limit is from 1 to %d, and offset is not negative", maxThreadsPage)
	}
	return nil
}

func listThreads(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	var options struct {
		Limit  int `json:"limit"`
		Offset int `json:"offset"`
	}
	threads, err := s.useThreads(ThreadsRead)
	if err := cmp.Or(err, decodeArgument("the options", args[0], 1<<10, &options), checkPage(&options.Limit, options.Offset)); err != nil {
		return nil, err
	}
	list, err := threads.List(ctx, s.caller(), options.Limit, options.Offset)
	return s.reply(ctx, "the list of conversations", list, err)
}

func getThread(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	var options struct {
		Limit  int    `json:"limit"`
		Before string `json:"before"`
	}
	threads, err := s.useThreads(ThreadsRead, args[0])
	if err := cmp.Or(err, decodeArgument("the options", args[1], 1<<10, &options), checkPage(&options.Limit, 0)); err != nil {
		return nil, err
	}
	thread, err := threads.Get(ctx, s.caller(), string(args[0]), options.Limit, options.Before)
	return s.reply(ctx, "the conversation", thread, err)
}

func readThreadFile(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	threads, err := s.useThreads(ThreadsRead, args[0])
	if err != nil {
		return nil, err
	}
	name, err := outputPath(args[1], "read")
	if err != nil {
		return nil, err
	}
	content, err := threads.ReadFile(ctx, s.caller(), string(args[0]), name)
	if err != nil {
		return nil, s.serviceFailure(ctx, "the file", err)
	}
	return content, reserve(ctx, int64(len(content)))
}

func getRun(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	threads, err := s.useThreads(ThreadsRead, args...)
	if err != nil {
		return nil, err
	}
	// The record is read first: it is deleted only once the run exists.
	waiting, err := s.job(ctx, recordRun+string(args[1]))
	if err != nil {
		return nil, err
	}
	run, err := threads.Run(ctx, s.caller(), string(args[0]), string(args[1]))
	if errors.Is(err, ErrNotFound) {
		run = Run{ThreadID: string(args[0]), ID: string(args[1])}
		finished, readErr := readRecord[[]Job](ctx, s, recordFinished)
		switch {
		case readErr != nil:
			return nil, readErr
		case waiting != nil && waiting.run.ThreadID == run.ThreadID:
			run.Status, err = "pending", nil
		case slices.ContainsFunc(finished, func(j Job) bool { return j.Handler == "" && j.Key == run.ID }):
			run.Status, err = "error", nil // It was given up before it started.
		}
	}
	return s.reply(ctx, "the run", run, err)
}

// startRun stores the run as a job with no handler. So it starts only if the call is committed, and then even after a crash.
func startRun(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	var in struct {
		ThreadID string `json:"thread_id"`
		Title    string `json:"title"`
		Prompt   string `json:"prompt"`
		Agent    string `json:"agent"`
		// NewThread makes the conversation with ThreadID if the user has none.
		NewThread bool `json:"new_thread"`
		// Key makes a repeated request give the first one's run.
		Key string `json:"key"`
	}
	threads, err := s.useThreads(ThreadsRun)
	switch err := cmp.Or(err, decodeArgument("a run", args[0], maxRunBytes, &in)); {
	case err != nil:
		return nil, err
	case strings.TrimSpace(in.Prompt) == "":
		return nil, errorf(statusInvalid, "a run needs a prompt")
	case max(len(in.ThreadID), len(in.Agent)) > maxID || utf8.RuneCountInString(in.Title) > maxJobKey:
		return nil, errorf(statusInvalid, "a run's thread_id and agent have at most %d bytes, and its title %d characters", maxID, maxJobKey)
	case in.NewThread && in.ThreadID != "" && !newThreadID.MatchString(in.ThreadID):
		return nil, errorf(statusInvalid, `a new conversation's id is 1 to 64 letters, digits, "_" or "-"`)
	case in.Key != "" && in.ThreadID == "":
		return nil, errorf(statusInvalid, "a run with a key needs a thread_id")
	}
	request := RunRequest{
		ThreadID: cmp.Or(in.ThreadID, uuid.NewString()), RunID: uuid.Must(uuid.NewV7()).String(), NewThread: in.ThreadID == "",
		Title: in.Title, Prompt: in.Prompt, Agent: in.Agent, Depth: s.call.Depth + 1,
	}
	if in.NewThread && in.ThreadID != "" {
		_, err := threads.Get(ctx, s.caller(), in.ThreadID, 1, "")
		request.NewThread = errors.Is(err, ErrNotFound)
		if err != nil && !request.NewThread {
			return nil, s.serviceFailure(ctx, "the conversation", err)
		}
	}
	start := func() ([]byte, error) {
		if err := threads.CheckRun(ctx, s.caller(), request); err != nil {
			return nil, s.serviceFailure(ctx, "starting a run", err)
		}
		if err := s.storeRun(ctx, request); err != nil {
			return nil, s.reported(err)
		}
		return json.Marshal(Run{request.ThreadID, request.RunID, "pending"})
	}
	if in.Key == "" {
		return start()
	}
	return s.startOnce(ctx, in.Key, request, start)
}

func (s *Session) storeRun(ctx context.Context, request RunRequest) error {
	if err := s.lockRecords(ctx); err != nil {
		return err
	}
	now := s.host.services.Now().UTC()
	today, err := readRecord[internalapi.Tally](ctx, s, recordRunCount)
	today = today.At(now)
	switch limit := s.host.config.DailyRuns; {
	case err != nil:
		return err
	case request.Depth > MaxDepth:
		return errorf(statusLimit, "a chain of runs that plugins start is over the limit of %d", MaxDepth)
	case s.runs == maxRunsInCall:
		return errorf(statusLimit, "runs are over the limit of %d a call", maxRunsInCall)
	case today.Used >= int64(limit):
		return errorf(statusLimit, "the user's runs are over the limit of %d a day (limits.daily_runs)", limit)
	}
	job := &Job{Key: request.RunID, Title: request.Title, Due: now, record: recordRun + request.RunID, jobState: jobState{turn: rand.Text(), run: &request}}
	if err := s.replaceJob(ctx, nil, job); err != nil {
		return err
	}
	s.runs++
	today.Used++
	s.writeRecord(recordRunCount, today)
	return nil
}

// startRun is the attempt at a job that stands for a run.
func (r Records) startRun(ctx context.Context, job *Job) error {
	threads := r.host.services.Threads
	if threads == nil || r.host.allowed.Threads != ThreadsRun {
		return &JobFailure{Err: errors.New("the plugin may no longer start runs"), ending: hopeless}
	}
	err := threads.StartRun(ctx, Caller{r.host.namespace, r.userID}, *job.run)
	if known, ok := errors.AsType[*statusError](err); ok {
		failure := &JobFailure{Text: known.text, Err: err}
		if errors.Is(err, ErrInvalid) || errors.Is(err, ErrNotFound) {
			failure.ending = hopeless
		}
		return failure
	} else if err != nil {
		return err
	}
	return r.update(ctx, func(s *Session) error { return s.recordAttempt(ctx, job, succeeded, "") })
}

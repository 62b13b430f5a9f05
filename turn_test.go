package deerflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// counter is a tool named "count" that says how often it has run.
func counter(runs *atomic.Int32) []agent.Tool {
	return []agent.Tool{{Name: "count", Description: "Counts.", Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
		call.Run.Emit(map[string]string{"type": "counting"})
		return agent.Result{Text: fmt.Sprint(runs.Add(1))}, nil
	}}}
}

func TestStreamYieldsEachTypeOfEventAndEndsWithTheUsage(t *testing.T) {
	s := newSite(t,
		modeltest.Reply{Text: "Counting.", Calls: []modeltest.Call{{Name: "count", Args: "{}"}}, InputTokens: 10, OutputTokens: 1},
		modeltest.Reply{Text: "It is 1.", InputTokens: 20, OutputTokens: 2})
	events := s.collect(s.open(deerflow.Options{Tools: counter(new(atomic.Int32))}).Stream(t.Context(), "Count"))

	var types, texts []string
	streamed := ""
	for _, e := range events {
		types, streamed = append(types, string(e.Type)), streamed+e.Delta.Text
		if e.Type == deerflow.EventMessage {
			texts = append(texts, e.Message.Text)
		}
	}
	s.equal("types", fmt.Sprint(slices.Compact(types)),
		"[values delta messages-tuple values custom messages-tuple values delta messages-tuple values end]")
	s.equal("messages", texts, []string{"Counting.", "1", "It is 1."})
	s.equal("deltas", streamed, "Counting.It is 1.")
	end := events[len(events)-1]
	s.equal("final state", []any{end.State.Title, len(end.State.Messages)}, []any{"Count", 4})
	encoded, err := json.Marshal(end)
	s.ok(err)
	s.equal("JSON", string(encoded), `{"type":"end","data":{"usage":{"input_tokens":30,"output_tokens":3,"total_tokens":33},`+
		`"finish_reason":"stop","context_usage":{"tokens":30,"window":128000}}}`)
}

func TestChatReturnsOnlyTheLastWords(t *testing.T) {
	s := newSite(t,
		modeltest.Reply{Text: "Counting.", Calls: []modeltest.Call{{Name: "count", Args: "{}"}}}, modeltest.Say("Done."),
		modeltest.CallTool("ask_clarification", `{"question":"Which year?","clarification_type":"missing_info"}`),
		modeltest.Reply{Status: 401, Error: "invalid api key"})
	client := s.open(deerflow.Options{Tools: counter(new(atomic.Int32))})

	reply, err := client.Chat(t.Context(), "Count")
	s.equal("answer", []any{reply, err}, []any{"Done.", nil})
	reply, err = client.Chat(t.Context(), "Report")
	s.ok(err)
	s.contains(reply, "Which year?", true)
	_, err = client.Chat(t.Context(), "Again")
	s.is(err, deerflow.ErrModelFailed)
}

func TestOnlyAClientThatKeepsThreadsContinuesThem(t *testing.T) {
	for name, test := range map[string]struct {
		options deerflow.Options
		want    int
	}{
		"nothing":      {deerflow.Options{}, 1},
		"KeepThreads":  {deerflow.Options{KeepThreads: true}, 3},
		"Checkpointer": {deerflow.Options{Checkpointer: new(agent.MemoryCheckpointer)}, 3},
	} {
		s := newSite(t)
		first := s.open(test.options, deerflow.WithThread("t"))
		s.ask(first, "one")
		s.ok(first.Close())
		second := s.open(test.options, deerflow.WithThread("t"))
		s.equal(name, len(s.ask(second, "two").Messages), test.want)
		s.equal(name+", for another user", len(s.ask(second, "two", deerflow.WithUser("other")).Messages), 1)
	}
}

func TestLeavingTheLoopCancelsTheTurnAndFreesTheThread(t *testing.T) {
	s := newSite(t, modeltest.Reply{Text: "Slowly", Hold: make(chan struct{})})
	client := s.open(deerflow.Options{KeepThreads: true}, deerflow.WithThread("t"))
	for event, err := range client.Stream(t.Context(), "one") {
		s.ok(err)
		if event.Type == deerflow.EventDelta {
			_, err := client.Chat(t.Context(), "meanwhile")
			s.is(err, agent.ErrBusy)
			break
		}
	}
	s.contains(s.ask(client, "two").Messages, "one", true)
}

func TestCloseEndsTurnsEvenFromInsideTheirLoop(t *testing.T) {
	s := newSite(t, modeltest.Reply{Text: "Slowly, and at some length", Hold: make(chan struct{})})
	client := s.open(deerflow.Options{KeepThreads: true})
	var last error
	for event, err := range client.Stream(t.Context(), "one") {
		last = err
		if event.Type == deerflow.EventDelta {
			s.ok(client.Close())
		}
	}
	s.is(last, deerflow.ErrClosed)
	_, err := client.Chat(t.Context(), "two")
	s.is(err, deerflow.ErrClosed)
}

// modelFunc is a model that a test controls from inside.
type modelFunc func(context.Context, func(agent.Delta)) (agent.Message, error)

func (f modelFunc) Generate(ctx context.Context, _ agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	return f(ctx, stream)
}

func TestATurnCancelledAtItsEndGivesItsReplyOrAnError(t *testing.T) {
	s := newSite(t)
	var cancel context.CancelFunc
	client := s.open(deerflow.Options{Model: modelFunc(func(context.Context, func(agent.Delta)) (agent.Message, error) {
		cancel()
		return agent.Message{Role: agent.RoleAI, Text: "Done."}, nil
	})})
	for range 50 {
		var ctx context.Context
		ctx, cancel = context.WithCancel(t.Context())
		if reply, err := client.Chat(ctx, "one"); reply != "Done." {
			s.is(err, context.Canceled)
		}
		cancel()
	}
}

func TestAPanicInTheLoopFreesTheThread(t *testing.T) {
	s := newSite(t)
	var stopped atomic.Bool
	client := s.open(deerflow.Options{KeepThreads: true, Model: modelFunc(func(ctx context.Context, stream func(agent.Delta)) (agent.Message, error) {
		stream(agent.Delta{Text: "Slowly"})
		<-ctx.Done()
		time.Sleep(50 * time.Millisecond)
		stopped.Store(true)
		return agent.Message{}, ctx.Err()
	})})
	defer func() {
		s.equal("the panic, and whether the turn had stopped", fmt.Sprint(recover(), stopped.Load()), "ourstrue")
	}()
	for event := range client.Stream(t.Context(), "one") {
		if event.Type == deerflow.EventDelta {
			panic("ours")
		}
	}
}

func TestASuspendedTurnResumesAfterARestart(t *testing.T) {
	for answer, wantRuns := range map[any]int32{true: 1, "not today": 0} {
		s, runs := newSite(t, modeltest.CallTool("count", "{}"), modeltest.Say("Done.")), new(atomic.Int32)
		s.configure("memory: {enabled: false}\nguardrails: {enabled: true, provider: {use: allowlist, config: {approval_tools: [count]}}}")
		options := deerflow.Options{KeepThreads: true, Tools: counter(runs)}
		first := s.open(options)
		_, err := first.Chat(t.Context(), "Count")
		waiting, ok := errors.AsType[*deerflow.SuspendedError](err)
		if !ok || runs.Load() != 0 {
			t.Fatalf("got %v after %d runs", err, runs.Load())
		}
		s.ok(first.Close())

		second := s.open(options, deerflow.WithThread(waiting.ThreadID))
		_, interrupts, err := second.State(t.Context(), waiting.ThreadID)
		s.ok(err)
		s.equal("question", string(interrupts[0].Value), `{"type":"tool_approval","tool":"count","args":{}}`)
		reply, err := deerflow.Reply(second.Resume(t.Context(), answer))
		s.equal("outcome", []any{reply, err, runs.Load()}, []any{"Done.", nil, wantRuns})
		s.contains(s.lastRequest().Last().Text, "not today", wantRuns == 0)
		_, err = deerflow.Reply(second.Resume(t.Context(), answer))
		s.is(err, agent.ErrNotSuspended)
	}
}

func TestConcurrentUsersGetTheirOwnAnswers(t *testing.T) {
	s := newSite(t)
	s.model.Respond(func(r modeltest.Request) modeltest.Reply { return modeltest.Say(r.Messages[0].Text + r.Last().Text) })
	client := s.open(deerflow.Options{KeepThreads: true}, deerflow.WithThread("same"))
	var users sync.WaitGroup
	for i := range 16 {
		users.Go(func() {
			user := fmt.Sprint("user", i)
			view := client.With(deerflow.WithUser(user), deerflow.WithPlanMode(i%2 == 0))
			_, first := view.Chat(t.Context(), user)
			reply, err := view.Chat(t.Context(), "!")
			s.equal(user, []any{reply, errors.Join(first, err)}, []any{user + "!", nil})
		})
	}
	users.Wait()
}

func TestBadCallsAreRefused(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{})
	for want, option := range map[string]deerflow.CallOption{
		"a thread ID is 1 to 64": deerflow.WithThread("../x"),
		"the user ID is empty":   deerflow.WithUser(""),
		"the models are default": deerflow.WithModel("absent"),
		"no such agent":          deerflow.WithAgent("../x"),
	} {
		_, err := client.Chat(t.Context(), "Hello", option)
		s.contains(err, want, true)
	}
	_, err := client.Chat(t.Context(), " ")
	s.is(err, agent.ErrInvalidInput)
	_, err = deerflow.Reply(client.Resume(t.Context(), true))
	s.contains(err, "Options.KeepThreads", true)
}

func TestATurnTakesItsEffortAndItsLimitOfSteps(t *testing.T) {
	count := modeltest.Reply{Calls: []modeltest.Call{{Name: "count", Args: "{}"}}}
	s, runs := newSite(t, count, count), new(atomic.Int32)
	model := strings.Replace(s.model.YAML("default"), "{", "{supports_thinking: true, supports_reasoning_effort: true, ", 1)
	s.write("config.yaml", "models: ["+model+"]\nmemory: {enabled: false}")
	client := s.open(deerflow.Options{Tools: counter(runs)})

	_, err := client.Chat(t.Context(), "Count", deerflow.WithEffort("low"), deerflow.WithRecursionLimit(3))
	s.is(err, agent.ErrRecursionLimit)
	s.equal("requests and calls", []int{len(s.model.Requests()), int(runs.Load())}, []int{2, 1})
	s.contains(string(s.lastRequest().Body), `"reasoning_effort":"low"`, true)
}

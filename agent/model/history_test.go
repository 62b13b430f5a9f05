package model_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// Whatever models, tools, people and the disk do, no request is ever invalid, and
// the thread can always go on. The servers are the judges of what is valid.
func TestNoRequestIsEverInvalid(t *testing.T) {
	t.Parallel()
	seeded(t)
	dataDir := t.TempDir()
	reached := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		c := newConversation(t, dataDir)
		for _, turn := range rapid.SliceOfN(anyTurn, 1, 6).Draw(t, "turns") {
			c.play(t, turn)
		}
		end := c.play(t, randomTurn{Protocol: rapid.SampledFrom(modeltest.Protocols).Draw(t, "last protocol"), Thinking: true})
		if last := end.State.Messages[len(end.State.Messages)-1]; last.Text != "Done." {
			t.Fatalf("the thread cannot go on: %+v", last)
		}
		for _, s := range c.servers {
			for _, req := range s.Requests() {
				for _, sign := range signsOfTrouble {
					reached[sign] = reached[sign] || strings.Contains(string(req.Body), sign)
				}
			}
		}
	})
	for _, sign := range signsOfTrouble {
		if !reached[sign] && !t.Failed() {
			t.Errorf("no request ever had %q in it, so the test has lost some of its reach", sign)
		}
	}
}

// signsOfTrouble are what the hard cases leave in a request.
var signsOfTrouble = []string{
	"the summary", "interrupted", "invalid_tool", "repeating tool calls", "You are stuck", "approved", "the tool broke", "likes tea", png,
}

// A randomTurn is everything that chance decides about one run.
type randomTurn struct {
	Protocol modeltest.Protocol
	Thinking bool
	Input    string
	Replies  []modeltest.Reply
	// Repeat plays the last reply again and again.
	Repeat bool
	// CancelAt and CrashAt count events and stored steps from 1. Zero is never.
	CancelAt, CrashAt int
	Rollback          bool
}

func sometimes(limit int) *rapid.Generator[int] {
	return rapid.OneOf(rapid.Just(0), rapid.Just(0), rapid.IntRange(1, limit))
}

var anyTurn = rapid.Custom(func(t *rapid.T) randomTurn {
	return randomTurn{
		Protocol: rapid.SampledFrom(modeltest.Protocols).Draw(t, "protocol"),
		Thinking: rapid.Bool().Draw(t, "thinking"),
		Input:    rapid.SampledFrom([]string{"text", "nothing", "answer", "image", "imported", "removal"}).Draw(t, "input"),
		Replies:  rapid.SliceOfN(anyReply, 1, 5).Draw(t, "replies"),
		Repeat:   sometimes(1).Draw(t, "repeat") == 1,
		CancelAt: sometimes(30).Draw(t, "cancel"),
		CrashAt:  sometimes(6).Draw(t, "crash"),
		Rollback: sometimes(5).Draw(t, "rollback") == 5,
	}
})

var anyCall = rapid.Custom(func(t *rapid.T) modeltest.Call {
	call := rapid.SampledFrom([]modeltest.Call{
		{Name: "echo", Args: `{"a":1}`}, {Name: "slow"}, {Name: "fail", Args: "{}"}, {Name: "approve", Args: "null"},
		{Name: "task", Args: `{"prompt":"a"}`}, {Name: "bash", Args: `{"command":"rm -rf /"}`}, {Name: "denied", Args: "{}"},
		{Name: "panic"}, {Name: "silent"}, {Name: "huge"}, {Name: "unknown", Args: "{}"},
		{Name: "write_todos", Args: `{"todos":[{"content":"a","status":"pending"}]}`},
		{Name: "tool_search", Args: `{"query":"select:deferred"}`}, {Name: "deferred"},
		{Name: "view_image", Args: `{"image_path":"/mnt/user-data/absent.png"}`},
		{Name: "ask_clarification", Args: `{"question":"Which?","clarification_type":"missing_info"}`},
		{Name: "echo", Args: `{"a":`}, {Name: "echo", Args: `"text"`}, {Name: "echo", Args: "{} {}"}, {Name: "", Args: "{}"}, {Name: "no such/tool"},
	}).Draw(t, "call")
	call.ID = rapid.SampledFrom([]string{"", "", "call_0", "functions.echo:0", strings.Repeat("long", 20)}).Draw(t, "id")
	return call
})

var anyReply = rapid.Custom(func(t *rapid.T) modeltest.Reply {
	reply := modeltest.Reply{
		Text:      rapid.SampledFrom([]string{"", "Some text.", " \n", "<think>Inline.</think>"}).Draw(t, "text"),
		Reasoning: rapid.SampledFrom([]string{"", thought}).Draw(t, "reasoning"),
		Calls:     rapid.SliceOfN(anyCall, 0, 5).Draw(t, "calls"),
	}
	switch sometimes(7).Draw(t, "failure") {
	case 1:
		reply.Cut = true
	case 2:
		reply.Error = "Overloaded."
	case 3:
		reply.OutOfTokens = true
	case 4:
		reply.Status = rapid.SampledFrom([]int{400, 401, 429, 500}).Draw(t, "status")
	}
	return reply
})

// A conversation is one thread, with all that outlives a run.
type conversation struct {
	servers map[modeltest.Protocol]*modeltest.Server
	aside   *modeltest.Server // writes summaries and titles
	disk    failingDisk
	options middleware.Options
	runs    int
}

func newConversation(t *rapid.T, dataDir string) *conversation {
	c := &conversation{servers: map[modeltest.Protocol]*modeltest.Server{}}
	c.aside = modeltest.New(t, rapid.SampledFrom(modeltest.Protocols).Draw(t, "summariser"),
		rapid.SliceOfN(anyReply, 0, 2).Draw(t, "bad summaries")...)
	c.aside.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("This is the summary.") })
	aside := open(t, thinkingConfig(t, c.aside))
	c.options = middleware.Options{
		DataDir: dataDir, PlanMode: true, Vision: true, ToolSearch: true, Subagents: true, Memory: fixedMemory{},
		ModelErrors: middleware.ModelErrorOptions{BaseDelay: time.Microsecond},
		Guardrail: middleware.GuardrailOptions{Check: func(_ context.Context, req middleware.GuardrailRequest) (middleware.Decision, error) {
			return middleware.Decision{Allow: req.Tool != "denied"}, nil
		}},
		Title: middleware.TitleOptions{Model: aside},
		Summarization: middleware.SummarizationOptions{
			Model:    aside,
			Triggers: []middleware.Size{{Messages: rapid.IntRange(2, 60).Draw(t, "trigger")}},
			Keep:     rapid.SampledFrom([]middleware.Size{{Messages: 1}, {Messages: 2}, {Messages: 5}, {Tokens: 40}}).Draw(t, "keep"),
		},
	}
	return c
}

func (c *conversation) play(t *rapid.T, turn randomTurn) agent.Checkpoint {
	server := c.servers[turn.Protocol]
	if server == nil {
		server = modeltest.New(t, turn.Protocol)
		c.servers[turn.Protocol] = server
	}
	var played atomic.Int64
	server.Respond(func(modeltest.Request) modeltest.Reply {
		if i := int(played.Add(1)) - 1; i < len(turn.Replies) || turn.Repeat && i < 12 {
			return turn.Replies[min(i, len(turn.Replies)-1)]
		}
		return modeltest.Say("Done.")
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.disk.left.Store(int64(turn.CrashAt) - 1)
	threads, key := agent.NewThreads(&c.disk), agent.ThreadKey{UserID: owner.UserID, ThreadID: "thread"}
	a, err := agent.New(agent.Config{
		Model: open(t, thinkingConfig(t, server)), Instructions: "Be helpful.", Tools: troublesomeTools(cancel),
		Middleware: middleware.Standard(c.options), Threads: threads, Thinking: turn.Thinking, Logger: quiet,
	})
	if err != nil {
		t.Fatal(err)
	}
	before, err := threads.Get(ctx, key, "")
	if err != nil {
		t.Fatal(err)
	}
	c.runs++
	in := inputFor(turn.Input, before)
	in.Principal, in.ThreadID, in.RunID = owner, key.ThreadID, fmt.Sprint("run-", c.runs)
	events := 0
	end, err := a.Run(ctx, in, func(agent.Event) {
		events++
		if events == turn.CancelAt {
			cancel()
		}
	})
	for _, refusal := range append(server.TakeRefusals(), c.aside.TakeRefusals()...) {
		t.Fatalf("an invalid request: %v", refusal)
	}
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errCrash) && !errors.Is(err, agent.ErrInvalidInput) {
		t.Fatalf("the run failed: %v", err)
	}
	c.disk.left.Store(-1)
	if turn.Rollback {
		if err := threads.Rollback(t.Context(), key, in.RunID); err != nil {
			t.Fatal(err)
		}
	}
	return end
}

func inputFor(kind string, thread agent.Checkpoint) agent.Input {
	question := agent.Human("Go on.")
	var in agent.Input
	switch messages := thread.State.Messages; {
	case kind == "nothing":
		return in
	case kind != "" && kind != "text" && len(thread.Interrupts) > 0:
		return agent.Input{Resume: []byte(`"approved"`)}
	case kind == "image":
		question.Images = []agent.Image{{URL: png}}
	case kind == "removal" && len(messages) > 0:
		in.Update.Remove = []string{messages[len(messages)/2].ID}
	case kind == "imported":
		in.Messages = []agent.Message{
			{Role: agent.RoleTool, ToolCallID: "call_0", Text: "An orphan."},
			{Role: agent.RoleAI, ToolCalls: []agent.ToolCall{{ID: "call_0", Name: "echo"}, {ID: "call_0", Name: "e c h o", Args: []byte("{")}}},
			{Role: agent.RoleSystem, Text: "A late system message."},
			{Role: agent.RoleAI},
		}
	}
	in.Messages = append(in.Messages, question)
	return in
}

func troublesomeTools(cancel func()) []agent.Tool {
	run := func(ctx context.Context, call agent.Call) (agent.Result, error) {
		switch call.Name {
		case "slow": // the person gives up while it runs
			cancel()
			<-ctx.Done()
			return agent.Result{}, ctx.Err()
		case "fail":
			return agent.Result{}, errors.New("the tool broke")
		case "panic":
			panic("the tool panicked")
		case "approve":
			answer, err := call.Run.Suspend(call.ID, "May I?")
			return agent.Result{Text: string(answer)}, err
		case "silent":
			return agent.Result{IsError: true}, nil
		case "huge":
			return agent.Result{Text: strings.Repeat("大\xff", 5000)}, nil
		}
		return agent.Result{Text: string(call.Args)}, nil
	}
	var tools []agent.Tool
	for name := range strings.FieldsSeq("echo slow fail panic approve silent huge task bash denied deferred") {
		tools = append(tools, agent.Tool{Name: name, Deferred: name == "deferred", Run: run})
	}
	return tools
}

var errCrash = errors.New("the process died")

// A failingDisk stores nothing once left has run down to zero, as if the process
// had been killed there. A negative left never runs down.
type failingDisk struct {
	agent.MemoryCheckpointer
	left atomic.Int64
}

func (d *failingDisk) Append(ctx context.Context, thread agent.ThreadKey, seq int, record []byte) error {
	if d.left.Load() == 0 {
		return errCrash
	}
	d.left.Add(-1)
	return d.MemoryCheckpointer.Append(ctx, thread, seq, record)
}

type fixedMemory struct{}

func (fixedMemory) Recall(context.Context, string, string) (string, error) {
	return "The user likes tea.", nil
}

func (fixedMemory) Observe(context.Context, middleware.MemoryTurn) error {
	return nil
}

func TestMemoryAndLoopWarningsLeaveOneSystemMessage(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		again := modeltest.CallTool("echo", "{}")
		s.Push(again, again, again, modeltest.Say("Done."))
		a, err := agent.New(agent.Config{
			Model: open(t, configFor(t, s, "")), Instructions: "Be helpful.", Tools: troublesomeTools(nil), Logger: quiet,
			Middleware: middleware.Standard(middleware.Options{Memory: fixedMemory{}}),
		})
		if err != nil {
			t.Fatal(err)
		}
		in := agent.Input{Principal: owner, Messages: []agent.Message{agent.Human("Go."), {Role: agent.RoleSystem, Text: "It is Monday."}}}
		if _, err := a.Run(t.Context(), in, nil); err != nil {
			t.Fatal(err)
		}
		// The server refuses a system message anywhere but first.
		got := lastRequest(s)
		if !strings.HasPrefix(got.System, "Be helpful.") || !strings.Contains(got.Messages[0].Text, "likes tea") || !strings.Contains(got.System, "Monday") ||
			got.Last().Role != "user" || !strings.Contains(got.Last().Text, "repeating") {
			t.Errorf("request = %s", got.Body)
		}
	})
}

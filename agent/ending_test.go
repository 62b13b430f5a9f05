package agent_test

import (
	"context"
	"errors"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// cancelAt asks "go", cancels the run at the first event that fits, and returns the deltas' text and ID.
func cancelAt(t *testing.T, f *at.Fixture, fits func(agent.Event) bool) (seen agent.Delta) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in := at.Ask("go")
	in.Principal, in.ThreadID = identity.Principal{UserID: at.Key.UserID}, at.Key.ThreadID
	_, err := f.Agent().Run(ctx, in, func(e agent.Event) {
		if e.Kind == agent.EventDelta {
			seen.MessageID, seen.Text = e.Delta.MessageID, seen.Text+e.Delta.Text
		}
		if fits(e) {
			cancel()
		}
	})
	at.Equal(t, err, context.Canceled)
	return seen
}

func TestACancelledRunKeepsWhatTheUserSawOfItsReply(t *testing.T) {
	for _, protocol := range []modeltest.Protocol{modeltest.Chat, modeltest.Responses, modeltest.Anthropic} {
		cut := modeltest.Reply{Reasoning: "Hm.", Text: "half of", Calls: at.Calls("pay").Calls, Hold: make(chan struct{})}
		f := at.Speaking(t, protocol, cut, modeltest.Say("the rest"))
		seen := cancelAt(t, f, func(e agent.Event) bool { return e.Delta.Text == "of" })

		kept := f.Stored().State.Messages[1]
		at.Equal(t, []any{kept.ID, kept.Text, kept.Reasoning, kept.Metadata}, []any{seen.MessageID, seen.Text, "Hm.", "map[finish_reason:cancelled]"})
		at.Equal(t, at.Outline(f.Say("go on").State.Messages), "human:go ai:half of human:go on ai:the rest")
		at.Equal(t, f.LastRequest().Messages[1].Text, "half of")
	}
}

func TestARunWithNoInputWritesACutOffReplyAgain(t *testing.T) {
	f := at.New(t, modeltest.Reply{Text: "half", Hold: make(chan struct{})}, modeltest.Say("whole"))
	cancelAt(t, f, func(e agent.Event) bool { return e.Delta.Text != "" })
	at.Equal(t, at.Outline(f.Run(agent.Input{}).State.Messages), "human:go ai:whole")
}

func TestACancelledRunKeepsNothingOfAnAttemptThatFailed(t *testing.T) {
	f := at.New(t, modeltest.Reply{Text: "half of", Cut: true})
	f.Middleware = []agent.Middleware{middleware.ModelErrors(middleware.ModelErrorOptions{})}
	seen := cancelAt(t, f, func(e agent.Event) bool { return e.Kind == agent.EventCustom })
	at.Equal(t, []string{seen.Text, at.Outline(f.Stored().State.Messages)}, "[half of human:go]")
}

func TestEveryReplyRecordsWhyItEnded(t *testing.T) {
	write := at.Calls("write").Calls
	for _, protocol := range []modeltest.Protocol{modeltest.Chat, modeltest.Responses, modeltest.Anthropic} {
		filtered := agent.EndingFiltered
		if protocol == modeltest.Anthropic {
			filtered = agent.EndingRefused // it has one word for both
		}
		for _, c := range []struct {
			reply modeltest.Reply
			want  agent.Ending
		}{
			{modeltest.Say("whole"), agent.EndingFinished},
			{modeltest.Reply{Text: "half", OutOfTokens: true}, agent.EndingCut},
			{modeltest.Reply{Reasoning: "All of it went on this.", OutOfTokens: true}, agent.EndingCut},
			{modeltest.Reply{Text: "half", Calls: write, Filtered: true}, filtered},
			{modeltest.Reply{Text: "No.", Calls: write, Refusal: true}, agent.EndingRefused},
			{modeltest.Reply{Text: " \n"}, agent.EndingEmpty},
			{modeltest.Reply{Status: 401}, agent.EndingFailed},
			{modeltest.Reply{Status: 400, Error: "Content Exists Risk"}, agent.EndingFiltered},
		} {
			f := at.Speaking(t, protocol, c.reply)
			tool, calls := at.Counter("write")
			f.Tools, f.Middleware = []agent.Tool{tool}, []agent.Middleware{middleware.ModelErrors(middleware.ModelErrorOptions{})}
			f.Say("go")
			stored := f.Stored().State
			at.Equal(t, []any{protocol, stored.Ending(), stored.Messages[1].Metadata["finish_reason"], calls.Load()}, []any{protocol, c.want, c.want, 0})

			if c.want == agent.EndingFinished {
				_, err := f.Try(t.Context(), agent.Input{})
				at.Equal(t, errors.Is(err, agent.ErrInvalidInput), true)
				continue
			}
			f.Server.Push(modeltest.Say("whole"))
			at.Equal(t, at.Outline(f.Run(agent.Input{}).State.Messages), "human:go ai:whole")
			at.Equal(t, len(f.LastRequest().Messages), 1)
		}
	}
}

func TestTheLastCallOfACutReplyNeverRuns(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		// The second looks whole, as when a server closes the JSON itself.
		cut := at.Calls("write", `write {"path":"a"}`)
		cut.OutOfTokens = true
		f := at.Speaking(t, protocol, cut, modeltest.Say("done"))
		tool, calls := at.Counter("write")
		f.Tools = []agent.Tool{tool}
		at.Equal(t, at.Outline(f.Say("go").State.Messages), "human:go ai[write][write] tool:write tool! ai:done")
		at.Equal(t, calls.Load(), 1)
		at.Contains(t, f.LastRequest().Last().Text, "ran out of tokens")
	}
}

func TestAFailureIsNeverSentAsTheModelsOwnWords(t *testing.T) {
	f := at.New(t, modeltest.Reply{Status: 401, Error: "bad key"}, modeltest.Say("hello"))
	f.Middleware = []agent.Middleware{middleware.ModelErrors(middleware.ModelErrorOptions{})}
	f.Say("one")
	at.Equal(t, at.Outline(f.Say("two").State.Messages), "human:one ai! human:two ai:hello")
	at.Lacks(t, string(f.LastRequest().Body), "bad key", "assistant")
}

func TestARetryThatFailsKeepsTheTextThatWasThere(t *testing.T) {
	failure := modeltest.Reply{Status: 401}
	f := at.New(t, modeltest.Reply{Text: "half", OutOfTokens: true}, failure, failure, modeltest.Say("whole"))
	f.Middleware = []agent.Middleware{middleware.ModelErrors(middleware.ModelErrorOptions{})}
	f.Say("go")
	for _, want := range []string{"human:go ai:half ai!", "human:go ai:half ai!", "human:go ai:whole"} {
		at.Equal(t, at.Outline(f.Run(agent.Input{}).State.Messages), want)
	}
}

package agent_test

import (
	"context"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/modeltest"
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

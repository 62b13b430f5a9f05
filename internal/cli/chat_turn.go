package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// chatTurn is one turn that the terminal asks for. It is JSON on its way to a server.
type chatTurn struct {
	User, Thread, Model, Agent string
	Plan, Subagents            bool
	Unattended                 bool // there is no terminal to ask on
	Request                    chatRequest
	Message                    string
	Files                      []string        // absolute paths, to upload and attach
	Answer                     json.RawMessage `json:",omitempty"` // resumes, in place of Message
}

// chatRequest is what a turn with no message asks for.
type chatRequest string

const (
	chatRetry   chatRequest = "retry"
	chatCompact chatRequest = "compact"
	chatGauge   chatRequest = "context"
)

type chatKind string

const (
	chatText      chatKind = "text"      // a piece of what the agent says
	chatReasoning chatKind = "reasoning" // a piece of what it thinks
	chatBreak     chatKind = "break"     // the end of a message
	chatNote      chatKind = "note"      // a line of activity
	// A turn ends with one of these.
	chatReply      chatKind = "reply"     // the agent's last words
	chatSuspended  chatKind = "suspended" // a decision to be made
	chatFailed     chatKind = "failed"
	chatUnfinished chatKind = "unfinished" // a reply that is not whole
)

func (k chatKind) endsTurn() bool {
	return k == chatReply || k == chatSuspended || k == chatFailed || k == chatUnfinished
}

// chatEvent is something to show. It is a line of JSON on its way from a server.
type chatEvent struct {
	Kind chatKind
	Text string
	// Ending goes with chatUnfinished, whose Text is as much of the reply as there is. If the
	// provider answered with an error, Explanation says what to do about it.
	Ending      agent.Ending `json:",omitempty"`
	Explanation string       `json:",omitempty"`
	// Host goes with chatSuspended, if the decision is on an address whose whole host can be allowed.
	Host string `json:",omitempty"`
}

// runChatTurn runs a turn in whichever process holds the data folder.
func runChatTurn(ctx context.Context, a *app.App, turn chatTurn, show func(chatEvent)) {
	last, err := converse(ctx, a, turn, show)
	if err != nil {
		last = chatEvent{Kind: chatFailed, Text: err.Error()}
	}
	show(last)
}

// converse shows a turn as it goes, and returns the event that ends it.
func converse(ctx context.Context, a *app.App, turn chatTurn, show func(chatEvent)) (chatEvent, error) {
	done := chatEvent{Kind: chatReply}
	principal, err := chatPrincipal(ctx, a, turn.User)
	if err != nil {
		return done, err
	}
	key := agent.ThreadKey{UserID: principal.UserID, ThreadID: turn.Thread}
	folder, err := a.ThreadFiles(key)
	if err != nil {
		return done, err
	}
	n := newNarrator(a, folder, show)
	options := app.AgentOptions{Model: turn.Model, Name: turn.Agent, Thinking: true, PlanMode: turn.Plan, Subagents: turn.Subagents}
	in := agent.Input{Principal: principal, ThreadID: turn.Thread, Resume: turn.Answer, Unattended: turn.Unattended}
	switch {
	case turn.Request == chatCompact:
		compacted, _, err := a.Compact(ctx, key, options)
		if err == nil {
			n.say(chatNote, fmt.Sprintf("Summarised %d message(s). %s", compacted.Summarised, gauge(compacted.Context)))
		}
		return done, err
	case turn.Request == chatGauge:
		last, err := a.Threads.Get(ctx, key, "")
		if err == nil {
			n.say(chatNote, gauge(middleware.ContextOf(last.State)))
		}
		return done, err
	case turn.Request != chatRetry && turn.Answer == nil:
		in.Messages = []agent.Message{agent.Human(turn.Message)}
	}
	if len(turn.Files) > 0 && in.Messages != nil {
		in.Messages[0].Files, err = a.Upload(ctx, key, turn.Files...)
		if err != nil {
			return done, err
		}
		for _, file := range in.Messages[0].Files {
			n.say(chatNote, "uploaded "+file.Path)
		}
	}
	for event, err := range a.Stream(ctx, options, in) {
		if err != nil {
			return done, err
		}
		n.tell(event)
	}
	return n.conclude(), nil
}

// chatPrincipal lets an account's address stand for its ID, so that its owner
// finds the same data here as over HTTP.
func chatPrincipal(ctx context.Context, a *app.App, user string) (identity.Principal, error) {
	if !strings.Contains(user, "@") {
		return identity.Principal{UserID: user}, nil
	}
	account, err := a.Accounts.UserByEmail(ctx, user)
	if err != nil {
		return identity.Principal{}, fmt.Errorf("--user: %w; see deerflow user list", err)
	}
	return identity.Principal{UserID: account.ID}, nil
}

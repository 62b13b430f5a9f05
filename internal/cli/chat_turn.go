package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// chatTurn is one turn that the terminal asks for. It is JSON on its way to a server.
type chatTurn struct {
	User, Thread, Model, Agent string
	Plan, Subagents            bool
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
	// Unfinished goes with chatUnfinished, whose Text is as much of the reply as there is.
	Unfinished *deerflow.UnfinishedError `json:",omitempty"`
}

// runChatTurn runs a turn on the embedded client, in whichever process holds the data folder.
func runChatTurn(ctx context.Context, a *app.App, turn chatTurn, show func(chatEvent)) {
	reply, err := converse(ctx, a, turn, show)
	if suspended, ok := errors.AsType[*deerflow.SuspendedError](err); ok {
		show(chatEvent{Kind: chatSuspended, Text: readable(suspended.Interrupts[0].Value)})
	} else if unfinished, ok := errors.AsType[*deerflow.UnfinishedError](err); ok {
		show(chatEvent{Kind: chatUnfinished, Text: reply, Unfinished: unfinished})
	} else if err != nil {
		show(chatEvent{Kind: chatFailed, Text: err.Error()})
	} else {
		show(chatEvent{Kind: chatReply, Text: reply})
	}
}

func converse(ctx context.Context, a *app.App, turn chatTurn, show func(chatEvent)) (string, error) {
	principal, err := chatPrincipal(ctx, a, turn.User)
	if err != nil {
		return "", err
	}
	client, err := deerflow.New(app.Share(ctx, a), deerflow.Options{}, deerflow.WithPrincipal(principal),
		deerflow.WithThread(turn.Thread), deerflow.WithModel(turn.Model), deerflow.WithAgent(turn.Agent),
		deerflow.WithPlanMode(turn.Plan), deerflow.WithSubagents(turn.Subagents))
	if err != nil {
		return "", err
	}
	folder, err := a.Files(agent.ThreadKey{UserID: principal.UserID, ThreadID: turn.Thread})
	if err != nil {
		return "", err
	}
	switch {
	case turn.Answer != nil:
		return deerflow.Reply(narrate(client.Resume(ctx, turn.Answer), a, folder, show))
	case turn.Request == chatRetry:
		return deerflow.Reply(narrate(client.Retry(ctx), a, folder, show))
	case turn.Request == chatCompact:
		summarised, used, err := client.Compact(ctx, turn.Thread)
		if err == nil {
			show(chatEvent{Kind: chatNote, Text: fmt.Sprintf("Summarised %d message(s). %s", summarised, gauge(used))})
		}
		return "", err
	case turn.Request == chatGauge:
		state, _, err := client.State(ctx, turn.Thread)
		if err == nil {
			show(chatEvent{Kind: chatNote, Text: gauge(middleware.ContextOf(state))})
		}
		return "", err
	}
	var files []agent.File
	if len(turn.Files) > 0 {
		if files, err = client.Upload(turn.Thread, turn.Files...); err != nil {
			return "", err
		}
	}
	for _, file := range files {
		show(chatEvent{Kind: chatNote, Text: "uploaded " + file.Path})
	}
	return deerflow.Reply(narrate(client.Stream(ctx, turn.Message, deerflow.WithFiles(files...)), a, folder, show))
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

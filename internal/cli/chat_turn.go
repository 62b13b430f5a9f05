package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// chatTurn is one turn that the terminal asks for. It is JSON on its way to a server.
type chatTurn struct {
	User, Thread, Model, Agent string
	Plan, Subagents            bool
	Message                    string
	Files                      []string        // absolute paths, to upload and attach
	Answer                     json.RawMessage `json:",omitempty"` // resumes, in place of Message
}

type chatKind string

const (
	chatText      chatKind = "text"      // a piece of what the agent says
	chatReasoning chatKind = "reasoning" // a piece of what it thinks
	chatBreak     chatKind = "break"     // the end of a message
	chatNote      chatKind = "note"      // a line of activity
	// A turn ends with one of these.
	chatReply       chatKind = "reply"     // the agent's last words
	chatSuspended   chatKind = "suspended" // a decision to be made
	chatFailed      chatKind = "failed"
	chatModelFailed chatKind = "model_failed" // with a reason that came as text already
)

func (k chatKind) endsTurn() bool {
	return k == chatReply || k == chatSuspended || k == chatFailed || k == chatModelFailed
}

// chatEvent is something to show. It is a line of JSON on its way from a server.
type chatEvent struct {
	Kind chatKind
	Text string
}

// runChatTurn runs a turn on the embedded client, in whichever process holds the data folder.
func runChatTurn(ctx context.Context, a *app.App, turn chatTurn, show func(chatEvent)) {
	reply, err := converse(ctx, a, turn, show)
	if suspended, ok := errors.AsType[*deerflow.SuspendedError](err); ok {
		show(chatEvent{chatSuspended, readable(suspended.Interrupts[0].Value)})
	} else if errors.Is(err, deerflow.ErrModelFailed) {
		show(chatEvent{chatModelFailed, err.Error()})
	} else if err != nil {
		show(chatEvent{chatFailed, err.Error()})
	} else {
		show(chatEvent{chatReply, reply})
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
	if turn.Answer != nil {
		return deerflow.Reply(narrate(client.Resume(ctx, turn.Answer), a, folder, show))
	}
	var files []agent.File
	if len(turn.Files) > 0 {
		if files, err = client.Upload(turn.Thread, turn.Files...); err != nil {
			return "", err
		}
	}
	for _, file := range files {
		show(chatEvent{chatNote, "uploaded " + file.Path})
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

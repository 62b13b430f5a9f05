package middleware

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// TitleOptions configures [Title].
type TitleOptions struct {
	// Model writes the title. If it is nil, or fails, the title is the start of the first message.
	Model agent.Model
	// MaxWords and MaxChars default to 6 and 60.
	MaxWords, MaxChars int
}

// titleTimeout bounds how long a title can keep a finished turn from ending.
const titleTimeout = 20 * time.Second

// Title gives a thread that has none a title: at once if it has no Model, and otherwise after the first turn.
func Title(o TitleOptions) agent.Middleware {
	o.MaxWords, o.MaxChars = max(cmp.Or(o.MaxWords, 6), 1), max(cmp.Or(o.MaxChars, 60), 1)
	if o.Model == nil {
		return agent.Middleware{Name: NameTitle, BeforeRun: o.entitle}
	}
	return agent.Middleware{Name: NameTitle, AfterRun: o.entitle}
}

func (o TitleOptions) entitle(ctx context.Context, run *agent.Run) error {
	state := run.State()
	if state.Title != "" {
		return nil
	}
	first := slices.IndexFunc(state.Messages, fromPerson)
	if first < 0 {
		return nil
	}
	question, answer := state.Messages[first], state.Messages[len(state.Messages)-1]
	title := strings.TrimSpace(excerpt.Head(uploadlist.Without(question.Text), 1000))
	if title == "" && len(question.Files) > 0 {
		title = question.Files[0].Name
	}
	if o.Model != nil && !answer.IsError {
		ctx, cancel := context.WithTimeout(ctx, titleTimeout)
		defer cancel()
		written, err := askAside(ctx, o.Model,
			fmt.Sprintf("Write a title of at most %d words for this conversation, in its language. Reply with the title alone.", o.MaxWords),
			fmt.Sprintf("User: %s\nAssistant: %s", title, excerpt.Head(answer.Text, 500)))
		if err != nil {
			run.Logger().WarnContext(ctx, "the model gave no title", logs.Error(run.Logger(), err))
		} else {
			line, _, _ := strings.Cut(written, "\n")
			title = cmp.Or(strings.Trim(line, "\"'“”「」*#` \r"), title)
		}
	}
	return run.Update(agent.Update{Title: o.shorten(title)})
}

func (o TitleOptions) shorten(text string) string {
	words := strings.Fields(text)
	title := strings.Join(words[:min(len(words), o.MaxWords)], " ")
	if len(words) > o.MaxWords || excerpt.Head(title, o.MaxChars) != title {
		return strings.TrimSpace(excerpt.Head(title, o.MaxChars-1)) + "…"
	}
	return title
}

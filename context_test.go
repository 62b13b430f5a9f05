package deerflow_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestAReplyThatIsNotWholeIsAnErrorAndCanBeRetried(t *testing.T) {
	s := newSite(t, modeltest.Reply{Text: "half", OutOfTokens: true}, modeltest.Reply{Status: 401}, modeltest.Say("whole"))
	client := s.open(deerflow.Options{KeepThreads: true}, deerflow.WithThread("t"))
	reply, err := client.Chat(t.Context(), "Go.")
	unfinished, _ := errors.AsType[*deerflow.UnfinishedError](err)
	s.equal("the cut reply", []any{reply, unfinished, errors.Is(err, deerflow.ErrModelFailed)},
		[]any{"half", &deerflow.UnfinishedError{ThreadID: "t", Ending: agent.EndingCut}, false})

	_, err = deerflow.Reply(client.Retry(t.Context()))
	s.is(err, deerflow.ErrModelFailed)
	events := s.collect(client.Retry(t.Context()))
	end := events[len(events)-1]
	s.equal("the end", []any{end.Ending, len(end.State.Messages), end.Context.Window}, []any{agent.EndingFinished, 2, 128_000})
}

func TestASubagentsCutReportIsNoSuccess(t *testing.T) {
	s := newSite(t)
	s.delegating(tasks("general-purpose", "a"), func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "half", OutOfTokens: true} })
	answer := answerOf(s.collect(s.open(deerflow.Options{}).Stream(t.Context(), "go", deerflow.WithSubagents(true))))
	s.contains(answer, "the task failed: the reply was cut off", true)
}

func TestCompactKeepsTheThreadAndSendsTheSummary(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{KeepThreads: true}, deerflow.WithThread("t"))
	s.ask(client, strings.Repeat("word ", 10_000))
	s.model.Push(modeltest.Say("SUMMARY"))
	summarised, used, err := client.Compact(t.Context(), "t")
	s.ok(err)
	state, _, err := client.State(t.Context(), "t")
	s.ok(err)
	s.equal("summarised, kept and small", []any{summarised, len(state.Messages), used.Tokens < 6000}, []any{2, 2, true})
	s.contains(s.ask(client, "Next.").Messages, "word word", false)
}

func TestATurnDuringACompactionIsRefusedAtOnce(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{KeepThreads: true}, deerflow.WithThread("t"))
	s.ask(client, strings.Repeat("word ", 10_000))
	meanwhile := make(chan error, 1)
	s.model.Respond(func(modeltest.Request) modeltest.Reply {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		_, err := client.Chat(ctx, "meanwhile")
		meanwhile <- err
		return modeltest.Say("SUMMARY")
	})
	_, _, err := client.Compact(t.Context(), "t")
	s.ok(err)
	s.is(<-meanwhile, agent.ErrBusy)
}

func TestMoreMCPToolsThanOpenAITakesAreFoundBySearch(t *testing.T) {
	s := newSite(t, modeltest.CallTool("tool_search", `{"query":"page_119"}`), modeltest.CallTool("wiki_page_119", "{}"), modeltest.Say("done"))
	var names []string
	for i := range 120 {
		names = append(names, fmt.Sprintf("page_%03d", i))
	}
	s.connect(s.wiki(names...), "")
	s.collect(s.open(deerflow.Options{}).Stream(t.Context(), "go"))
	s.equal("result", s.lastRequest().Last().Text, "the wiki ran page_119")
}

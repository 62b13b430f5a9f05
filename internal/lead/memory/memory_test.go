package memory_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var owner = memory.Key{UserID: "owner"}

type fixture struct {
	*memory.Memory
	t      *testing.T
	store  *store.Store
	server *modeltest.Server
	config memory.Config
}

// open gives a memory that, unless changed, waits for Close before it extracts.
func open(t *testing.T, change func(*memory.Config), replies ...modeltest.Reply) *fixture {
	f := &fixture{t: t, store: must(store.Open(t.TempDir())), server: modeltest.New(t, modeltest.Chat, replies...), config: memory.DefaultConfig()}
	f.config.DebounceSeconds = 3600
	if change != nil {
		change(&f.config)
	}
	f.restart()
	t.Cleanup(func() {
		f.Close(t.Context())
		f.store.Close()
	})
	return f
}

func (f *fixture) restart() {
	m := must(model.New(model.Config{Name: "m", Use: "openai", Model: "m", BaseURL: f.server.URL, APIKey: modeltest.Key}))
	f.Memory = memory.New(f.store, m, f.config, slog.New(slog.DiscardHandler))
}

func (f *fixture) observe(question string) {
	if err := f.Observe(f.t.Context(), middleware.MemoryTurn{Thread: agent.ThreadKey{UserID: "owner", ThreadID: "thread"}, Question: question, Answer: "Noted."}); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) add(content string) string {
	facts := must(f.AddFact(f.t.Context(), owner, memory.FactChange{Content: &content})).Facts
	return facts[len(facts)-1].ID
}

func (f *fixture) facts() (all string) {
	for _, fact := range must(f.Get(f.t.Context(), owner)).Facts {
		all += fmt.Sprintf("%s/%s/%v/%s ", fact.Content, fact.Category, fact.Confidence, fact.Source)
	}
	return all
}

func (f *fixture) expectFacts(want string) {
	f.t.Helper()
	if got := f.facts(); got != want {
		f.t.Errorf("the facts are %q, want %q", got, want)
	}
}

func (f *fixture) await(condition func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("it never happened")
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var likesTea = modeltest.Say(`{"newFacts":[{"content":"tea","confidence":0.9}]}`)

func TestEveryOperationOnTheDocument(t *testing.T) {
	f, ctx := open(t, nil), t.Context()
	const section = `{"summary":"","updatedAt":""}`
	empty := `{"version":"1.0","lastUpdated":"","user":{"workContext":@,"personalContext":@,"topOfMind":@},"history":{"recentMonths":@,"earlierContext":@,"longTermBackground":@},"facts":[]}`
	if got := string(must(json.Marshal(must(f.Get(ctx, owner))))); got != strings.ReplaceAll(empty, "@", section) {
		t.Errorf("an empty document is %s", got)
	}
	first, second := f.add(" one "), f.add("two")
	must(f.UpdateFact(ctx, owner, first, memory.FactChange{Category: new("goal"), Confidence: new(0.0)}))
	exported := must(f.DeleteFact(ctx, owner, second))
	f.expectFacts("one/goal/0/manual ")
	for _, other := range []memory.Key{{UserID: "other"}, {UserID: "owner", Agent: "coder"}} {
		if _, err := f.DeleteFact(ctx, other, first); !errors.Is(err, memory.ErrNotFound) {
			t.Errorf("deleting as %v: %v", other, err)
		}
	}
	must(f.Clear(ctx, owner))
	f.expectFacts("")
	must(f.Import(ctx, owner, exported))
	f.expectFacts("one/goal/0/manual ")
}

func TestBadInputChangesNothing(t *testing.T) {
	f, ctx := open(t, func(c *memory.Config) { c.MaxFacts = 2 }), t.Context()
	id := f.add("one")
	f.add("two")
	refused := func(_ memory.Document, err error) {
		t.Helper()
		if !errors.Is(err, memory.ErrInvalid) {
			t.Errorf("got %v", err)
		}
		f.expectFacts("one/context/0.5/manual two/context/0.5/manual ")
	}
	refused(f.AddFact(ctx, owner, memory.FactChange{Content: new("one too many")}))
	refused(f.UpdateFact(ctx, owner, id, memory.FactChange{Content: new(" ")}))
	refused(f.UpdateFact(ctx, owner, id, memory.FactChange{Content: new(strings.Repeat("x", 2001))}))
	refused(f.UpdateFact(ctx, owner, id, memory.FactChange{Confidence: new(1.5)}))
	refused(f.Import(ctx, owner, memory.Document{}))
	refused(f.Import(ctx, owner, memory.Document{Version: "2.0"}))
	refused(f.Import(ctx, owner, memory.Document{Version: "1.0", Facts: []memory.Fact{{ID: "a", Content: "x"}, {ID: "a", Content: "y"}}}))
	refused(f.Import(ctx, owner, memory.Document{Version: "1.0", Facts: []memory.Fact{{Content: "x"}, {Content: "y"}, {Content: "z"}}}))
}

func TestWaitingTurnsAreReadTogetherAtCloseWithinTheLimits(t *testing.T) {
	f := open(t, func(c *memory.Config) { c.MaxFacts = 3 })
	f.add("by hand")
	f.server.Push(modeltest.Say("Here:\n```json\n" + `{"sections":{"workContext":"A baker."},"factsToRemove":["` + f.add("stale") + `"],"newFacts":[
		{"content":"weak","confidence":0.7},{"content":"guess","confidence":0.69},{"content":"BY HAND","confidence":1},{"content":"","confidence":1},
		{"content":"likely","confidence":0.8},{"content":"sure","category":"goal","confidence":1}]}` + "\n```"))
	for i := range 21 {
		f.observe(fmt.Sprintf("turn-%d.", i))
	}
	f.Close(t.Context())
	f.expectFacts("by hand/context/0.5/manual likely/context/0.8/thread sure/goal/1/thread ")
	if shown := f.server.Requests()[0].Last().Text; strings.Count(shown, "turn-") != 20 || strings.Contains(shown, "turn-0.") {
		t.Errorf("the model was shown %s", shown)
	}
	if got, want := must(f.Recall(t.Context(), "owner", "")), "- Work: A baker.\n- context: by hand\n- goal: sure\n- context: likely"; got != want {
		t.Errorf("recalled %q, want %q", got, want)
	}
}

func TestTheAnswerIsFoundHoweverTheModelWritesIt(t *testing.T) {
	const answer, draft = `{"newFacts":[{"content":"tea","confidence":0.9}]}`, `{"newFacts":[{"content":"coffee","confidence":1}]}`
	for _, reply := range []string{
		"<think>The user likes tea.\n" + answer,
		"<think>Perhaps " + draft + ". No:\n```json\n" + answer + "\n```",
		"<think>" + draft + "</think>" + answer,
		draft + "</think>\n" + answer,
		`In the form {sections, newFacts}, for {"question":"I like tea."}: ` + answer + " Sections stay {}.",
		`Asked for {"newFacts": [{"confidence": <0 to 1>}]}, I give [` + answer + "]",
		`{"newFacts":[{"content":"tea","confidence":"0.9"}],"sections":null,"factsToRemove":null}`,
		`{"new_facts":{"Content":"tea","confidence":"90%"},"sections":[]}`,
		`{"newFacts":[{"content":7},"x",{"content":"a","confidence":"NaN"},{"content":"tea","confidence":0.9,"id":1}]}`,
	} {
		f := open(t, nil, modeltest.Say(reply))
		f.observe("I like tea.")
		f.Close(t.Context())
		if f.facts() != "tea/context/0.9/thread " {
			t.Errorf("%s: the facts are %q", reply, f.facts())
		}
	}
}

func TestAnAnswerMayCopyTheShapeOfTheNotes(t *testing.T) {
	f := open(t, nil)
	f.server.Push(modeltest.Say(`{"sections":{"work_context":{"summary":"A baker."}},"factsToRemove":[{"id":"` + f.add("stale") + `"}]}`))
	f.observe("I bake.")
	f.Close(t.Context())
	if got := must(f.Recall(t.Context(), "owner", "")); got != "- Work: A baker." {
		t.Errorf("recalled %q", got)
	}
}

func TestATurnWaitsAfterACutAnswerButNotAfterAnEmptyOne(t *testing.T) {
	for reply, want := range map[string]string{
		`<think>{"newFacts":[{"content":"coffee","confidence":1}]} No: {"sections":{},"newFacts":[{"con`: "tea/context/0.9/thread ",
		"Nothing to note: {}": "",
	} {
		f := open(t, nil, modeltest.Say(reply), likesTea)
		f.observe("I like tea.")
		f.Close(t.Context())
		f.restart()
		must(f.Recall(t.Context(), "owner", ""))
		f.Close(t.Context())
		f.expectFacts(want)
	}
}

func TestTurnsAreReadInTheBackgroundOnceTheUserIsQuiet(t *testing.T) {
	f := open(t, func(c *memory.Config) { c.DebounceSeconds = 0.01 }, likesTea)
	f.observe("I like tea.")
	f.await(func() bool { return f.facts() == "tea/context/0.9/thread " })
}

func TestATurnOutlivesAFailedModelAndAHurriedShutdown(t *testing.T) {
	f := open(t, nil, modeltest.Reply{Status: 500}, modeltest.Say("no JSON"), likesTea)
	f.observe("I like tea.")
	f.Close(t.Context())
	for _, hurried := range []bool{false, true, false} {
		f.expectFacts("")
		f.restart()
		must(f.Recall(t.Context(), "owner", ""))
		ctx, cancel := context.WithCancel(t.Context())
		if hurried {
			cancel()
		}
		f.Close(ctx)
		cancel()
	}
	f.expectFacts("tea/context/0.9/thread ")
}

func TestClearingWinsOverAnExtractionUnderWay(t *testing.T) {
	release, slow := make(chan struct{}), likesTea
	slow.Hold = release
	f := open(t, func(c *memory.Config) { c.DebounceSeconds = 0 }, slow)
	f.observe("I like tea.")
	f.await(func() bool { return len(f.server.Requests()) == 1 })
	must(f.Clear(t.Context(), owner))
	close(release)
	f.Close(t.Context())
	f.expectFacts("")
}

func TestRecallKeepsToItsSwitchesAndItsBudget(t *testing.T) {
	for want, change := range map[string]func(*memory.Config){
		"":                 func(c *memory.Config) { c.InjectionEnabled = false },
		"- context: short": func(c *memory.Config) { c.MaxInjectionTokens = 10 },
	} {
		f := open(t, change)
		f.add(strings.Repeat("long ", 20))
		f.add("short")
		if got := must(f.Recall(t.Context(), "owner", "")); got != want {
			t.Errorf("recalled %q, want %q", got, want)
		}
	}
	f := open(t, func(c *memory.Config) { c.Enabled = false })
	f.add("short")
	f.observe("I like tea.")
	f.Close(t.Context())
	if got := must(f.Recall(t.Context(), "owner", "")); got != "" || len(f.server.Requests()) > 0 {
		t.Errorf("memory is off, but recalled %q or asked the model", got)
	}
}

func TestMemoryOfANewerFormatIsLeftAlone(t *testing.T) {
	f := open(t, nil)
	if err := f.store.UpdateMemory(t.Context(), "owner", "", func([]byte) ([]byte, error) { return []byte(`{"format":2}`), nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Clear(t.Context(), owner); !strings.Contains(fmt.Sprint(err), "upgrade deerflow") {
		t.Errorf("got %v", err)
	}
}

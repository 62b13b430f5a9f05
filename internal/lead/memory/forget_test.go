package memory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func (f *fixture) observeIn(agentName, threadID, question string) {
	f.ok(f.Observe(f.t.Context(), middleware.MemoryTurn{Thread: agent.ThreadKey{UserID: "owner", ThreadID: threadID}, AgentName: agentName, Question: question}))
}

func (f *fixture) ok(err error) {
	if err != nil {
		f.t.Error(err)
	}
}

// learnDrinks has the model note each drink that it is shown, after calling meanwhile.
func (f *fixture) learnDrinks(meanwhile func()) {
	f.server.Respond(func(r modeltest.Request) modeltest.Reply {
		meanwhile()
		var facts []string
		for _, drink := range []string{"tea", "coffee", "milk"} {
			if strings.Contains(r.Last().Text, "I like "+drink) {
				facts = append(facts, fmt.Sprintf(`{"content":%q,"confidence":1}`, drink))
			}
		}
		return modeltest.Say(`{"newFacts":[` + strings.Join(facts, ",") + `]}`)
	})
}

// stores reports whether any record of the owner's memory has the text.
func (f *fixture) stores(text string) (found bool) {
	for _, name := range must(f.store.MemoryAgents(f.t.Context(), "owner")) {
		found = found || strings.Contains(string(must(f.store.LoadMemory(f.t.Context(), "owner", name))), text)
	}
	return found
}

// elsewhere is the same memory as another gateway has it.
func (f *fixture) elsewhere() *memory.Memory { return memory.New(f.store, nil, f.config, nil) }

func TestEachFactNamesItsOwnThread(t *testing.T) {
	f := open(t, nil)
	f.learnDrinks(func() {})
	f.observeIn("", "a", "I like tea")
	f.observeIn("", "b", "I like coffee")
	f.observeIn("", "a", "I like milk")
	f.Close(t.Context())
	f.expectFacts("coffee/context/1/b tea/context/1/a milk/context/1/a ")
}

func TestAThreadDeletedWithinTheDelayIsNeitherSentNorKept(t *testing.T) {
	f := open(t, nil)
	f.learnDrinks(func() {})
	f.observeIn("", "a", "I like tea")
	f.observeIn("poet", "a", "I like tea")
	f.observeIn("", "b", "I like coffee")
	f.ok(f.elsewhere().ForgetThread(t.Context(), "owner", "a"))
	if f.stores("tea") {
		t.Error("its turns are still stored")
	}
	f.Close(t.Context())
	f.expectFacts("coffee/context/1/b ")
	if sent := fmt.Sprint(f.server.Requests()); strings.Contains(sent, "I like tea") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestWhatIsDeletedDuringAnExtractionIsNotLearnt(t *testing.T) {
	for name, c := range map[string]struct {
		remove func(*fixture)
		want   string
	}{
		"the thread": {func(f *fixture) { f.ok(f.elsewhere().ForgetThread(t.Context(), "owner", "a")) }, "coffee/context/1/b "},
		"everything": {func(f *fixture) { must(f.elsewhere().Clear(t.Context(), owner)) }, ""},
		"the user":   {func(f *fixture) { _ = f.store.RemoveUser(t.Context(), "owner") }, ""},
	} {
		f := open(t, nil)
		f.ok(f.store.AddUser(t.Context(), record.User{ID: "owner", Email: "owner@example.com"}, record.Password{}))
		f.learnDrinks(func() { c.remove(f) })
		f.observeIn("", "a", "I like tea")
		f.observeIn("", "b", "I like coffee")
		f.observeIn("poet", "a", "I like tea")
		f.Close(t.Context())
		f.expectFacts(c.want)
		if sent := fmt.Sprint(f.server.Requests()); f.stores("tea") || c.want == "" && strings.Contains(sent, "I like coffee") {
			t.Errorf("after deleting %s, its text is stored or was sent later: %s", name, sent)
		}
	}
}

func TestClearingANamedAgentLeavesTheOthersAndClearingAllLeavesNone(t *testing.T) {
	f, ctx := open(t, nil), t.Context()
	for _, key := range []memory.Key{owner, {UserID: "owner", Agent: "poet"}, {UserID: "owner", Agent: "coder"}, {UserID: "other"}} {
		must(f.AddFact(ctx, key, memory.FactChange{Content: new("known to " + key.Agent + ".")}))
	}
	must(f.Clear(ctx, memory.Key{UserID: "owner", Agent: "poet"}))
	if f.stores("to poet") || !f.stores("to coder") || !f.stores("to .") {
		t.Error("not just the poet forgot")
	}
	must(f.Clear(ctx, owner))
	if f.stores("known") || len(must(f.Get(ctx, memory.Key{UserID: "other"})).Facts) != 1 {
		t.Error("not just the owner was forgotten")
	}
}

func TestAUsersEditWinsOverTheTurnsBeforeIt(t *testing.T) {
	f, ctx := open(t, nil), t.Context()
	corrected, deleted := f.add("wrong"), f.add("unwanted")
	f.observe("I bake.")
	revision := modeltest.Say(`{"sections":{"workContext":"A baker.","topOfMind":"Bread."},"factsToRemove":["` + corrected + `"],
		"newFacts":[{"content":"wrong","confidence":1},{"content":"unwanted","confidence":1}]}`)
	f.server.Respond(func(modeltest.Request) modeltest.Reply {
		document := must(f.Get(ctx, owner))
		document.User.WorkContext.Summary = "A chemist."
		must(f.Import(ctx, owner, document))
		must(f.UpdateFact(ctx, owner, corrected, memory.FactChange{Content: new("right")}))
		must(f.DeleteFact(ctx, owner, deleted))
		return revision
	})
	f.Close(ctx)
	if got, want := must(f.Recall(ctx, "owner", "")), "- Work: A chemist.\n- Current focus: Bread.\n- context: right"; got != want {
		t.Errorf("recalled %q, want %q", got, want)
	}

	f.restart()
	f.server.Push(modeltest.Say(`{"sections":{"workContext":"Retired."}}`))
	f.observe("I have retired.")
	f.Close(ctx)
	if got := must(f.Get(ctx, owner)).User.WorkContext.Summary; got != "Retired." {
		t.Errorf("a later turn left the summary as %q", got)
	}
}

func TestAFullMemoryKeepsTheFactsThatTheUserCorrectedOrAdded(t *testing.T) {
	f, ctx := open(t, func(c *memory.Config) { c.MaxFacts = 2 }, likesTea), t.Context()
	f.observe("I like tea.")
	f.Close(ctx)
	must(f.UpdateFact(ctx, owner, must(f.Get(ctx, owner)).Facts[0].ID, memory.FactChange{Content: new("green tea")}))
	f.add("by hand")
	f.restart()
	f.learnDrinks(func() {})
	f.observe("I like coffee")
	f.Close(ctx)
	f.expectFacts("green tea/context/0.9/manual by hand/context/0.5/manual ")
}

package deerflow_test

import (
	"encoding/json"
	"io/fs"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestMemoryIsEditedPerUserAndAgent(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.write("agents/poet/SOUL.md", "Rhyme.")
	client := s.open(deerflow.Options{})
	facts := func(c *deerflow.Client) []deerflow.Fact {
		memory, err := c.Memory(ctx)
		s.ok(err)
		return memory.Facts
	}
	fact, err := client.AddFact(ctx, deerflow.FactChange{Content: "Likes tea", Category: "preference"})
	s.ok(err)
	s.ok(client.UpdateFact(ctx, fact.ID, deerflow.FactChange{Confidence: new(0.9)}))
	fact.Confidence = 0.9
	s.equal("own", facts(client), []deerflow.Fact{fact})
	other := client.With(deerflow.WithUser("other"))
	s.equal("another user's", len(facts(other)), 0)
	s.equal("another agent's", len(facts(client.With(deerflow.WithAgent("poet")))), 0)
	s.is(other.DeleteFact(ctx, fact.ID), fs.ErrNotExist)
	_, err = client.With(deerflow.WithAgent("absent")).Memory(ctx)
	s.is(err, fs.ErrNotExist)

	export, err := client.ExportMemory(ctx)
	s.ok(err)
	s.ok(other.ImportMemory(ctx, append([]byte("\ufeff"), export...)))
	s.contains(other.ImportMemory(ctx, []byte(`{"unrelated": true}`)), "invalid memory", true)
	s.equal("imported", facts(other), []deerflow.Fact{fact})
	s.ok(other.DeleteFact(ctx, fact.ID))
	s.ok(client.ClearMemory(ctx))
	s.equal("left", len(facts(client))+len(facts(other)), 0)
}

func TestMemoryHasEveryPartOfTheExport(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	client := s.open(deerflow.Options{})
	s.ok(client.ImportMemory(ctx, []byte(`{"version": "1.0", "facts": [{"content": "Keeps bees"}],
		"user": {"topOfMind": {"summary": "Swarms"}}, "history": {"recentMonths": {"summary": "Moved"}}}`)))
	memory, err := client.Memory(ctx)
	s.ok(err)
	s.equal("user", memory.User, deerflow.MemoryUser{TopOfMind: deerflow.MemorySection{Summary: "Swarms"}})
	s.equal("history", memory.History, deerflow.MemoryHistory{RecentMonths: deerflow.MemorySection{Summary: "Moved"}})
	encoded, err := json.MarshalIndent(memory, "", "  ")
	s.ok(err)
	export, err := client.ExportMemory(ctx)
	s.ok(err)
	s.equal("JSON", string(encoded), string(export))
}

func TestCloseLetsMemoryLearnFromTheLastTurn(t *testing.T) {
	s := newSite(t)
	s.configure("memory: {debounce_seconds: 3600}")
	client := s.open(deerflow.Options{})
	s.ask(client, "I keep bees.")
	s.model.Push(modeltest.Say(`{"newFacts": [{"content": "Keeps bees", "category": "context", "confidence": 0.95}]}`))
	s.ok(client.Close())

	client = s.open(deerflow.Options{})
	s.contains(s.ask(client, "Hello").Messages[0].Text, "Keeps bees", true)
	s.model.Push(modeltest.Say("{}"))
}

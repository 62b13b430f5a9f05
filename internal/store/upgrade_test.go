package store

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// asFormat1 puts logs into a store as that format had them, and leaves it as checkFormat would.
func asFormat1(t *testing.T, s *Store, logs map[agent.ThreadKey][][]byte) {
	noError(t, s.update(t.Context(), nil, func(tx kv.Tx) error {
		err := errors.Join(removeCheckpoints(tx, nil), usages.remove(tx, nil), tx.Put(meta, formatKey, []byte("1")))
		for thread, records := range logs {
			for seq, data := range records {
				err = errors.Join(err, tx.Put(kv.Checkpoints, checkpointKey(thread, seq), data))
			}
		}
		return err
	}))
	noError(t, s.checkFormat(t.Context(), true))
}

func TestAnUpgradedThreadIsListedAsAwaitingItsAnswer(t *testing.T) {
	ctx, old := t.Context(), new(agent.MemoryCheckpointer)
	s, logs := open(t, t.TempDir()), map[agent.ThreadKey][][]byte{}
	question := agent.Message{Role: agent.RoleTool, Name: "ask_clarification", ToolCallID: "c", Text: "Which?"}
	for id, messages := range map[string][]agent.Message{"asks": {question}, "answered": {question, agent.Human("That.")}} {
		key := threadOf("a", id)
		must(agent.NewThreads(old).Update(ctx, key, "", agent.Update{Messages: messages}))
		logs[key] = must(old.Load(ctx, key))
		noError(t, s.AddThread(ctx, record.Thread{UserID: "a", ID: id}))
	}
	asFormat1(t, s, logs)
	noError(t, s.upgrade(ctx))
	for key := range logs {
		if got := must(s.Thread(ctx, "a", key.ThreadID)).AwaitsAnswer; got != (key.ThreadID == "asks") {
			t.Errorf("%s awaits an answer: %v", key.ThreadID, got)
		}
	}
}

func TestAnUpgradeThatStopsAtAnyWriteGoesOnAndLosesNothing(t *testing.T) {
	ctx, old := t.Context(), new(agent.MemoryCheckpointer)
	threads, logs := agent.NewThreads(old), map[agent.ThreadKey][][]byte{}
	for _, key := range []agent.ThreadKey{threadOf("a", "1"), threadOf("a", "2"), threadOf("b", "1")} {
		first := must(say(ctx, threads, key, "", agent.Human(strings.Repeat("long ", 20_000))))
		must(say(ctx, threads, key, "", agent.Human("one branch")))
		must(say(ctx, threads, key, first.ID, agent.Human(strings.Repeat("long ", 20_000))))
		noError(t, threads.Rollback(ctx, key, must(say(ctx, threads, key, "", agent.Human("undone"))).RunID))
		logs[key] = must(old.Load(ctx, key))
	}
	damaged := threadOf("c", "damaged")
	logs[damaged] = [][]byte{[]byte(`{"v":1,"changes":[`)}

	onEachDatabase(t, func(t *testing.T, d database) {
		d.config.Logger = slog.New(slog.DiscardHandler)
		s := d.open()
		db, upgraded := watch(s), agent.NewThreads(s.Checkpointer())
		for writes, stopped := int64(0), true; stopped; writes++ {
			asFormat1(t, s, logs)
			db.writes.Store(writes)
			stopped = s.upgrade(ctx) != nil
			db.writes.Store(1 << 62)
			noError(t, s.upgrade(ctx))

			for key, records := range logs {
				if asJSON(must(s.Checkpointer().Load(ctx, key))) != asJSON(records) {
					t.Fatalf("stopped after %d writes, the log of %v differs", writes, key)
				}
				if key == damaged {
					continue
				}
				var got agent.Checkpoint
				if read := db.bytesRead(func() { got = must(upgraded.Get(ctx, key, "")) }); asJSON(got) != asJSON(must(threads.Get(ctx, key, ""))) || read > 203_000 {
					t.Fatalf("stopped after %d writes, %v took %d bytes to read as %.500s", writes, key, read, asJSON(got))
				}
			}
			if used := must(s.DiskUse(ctx, "a")); used < 200_000 || used > 220_000 {
				t.Fatalf("stopped after %d writes, two threads with 100,000 bytes of text each take %d", writes, used)
			}
		}
		if _, err := upgraded.Get(ctx, damaged, ""); !strings.Contains(fmt.Sprint(err), "record 0") {
			t.Errorf("the damaged thread: %v", err)
		}
	})
}

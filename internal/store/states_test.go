package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func asJSON(v any) string { return string(must(json.Marshal(v))) }

// echo is a model that costs nothing.
type echo struct{}

func (echo) Generate(_ context.Context, req agent.Request, _ func(agent.Delta)) (agent.Message, error) {
	return agent.Message{Text: fmt.Sprint("reply to ", len(req.Messages))}, nil
}

func say(ctx context.Context, threads *agent.Threads, key agent.ThreadKey, from string, m agent.Message) (agent.Checkpoint, error) {
	in := agent.Input{ThreadID: key.ThreadID, From: from, Messages: []agent.Message{m}}
	in.Principal.UserID = key.UserID
	return must(agent.New(agent.Config{Model: echo{}, Threads: threads})).Run(ctx, in, nil)
}

// logOnly hides all but the methods of agent.Checkpointer, so that every read is a replay.
type logOnly struct{ agent.Checkpointer }

var (
	someText = rapid.SampledFrom([]string{"a", `"\`, strings.Repeat(`long "\ `, minBlob), "data:image/png;base64," + strings.Repeat("A", minBlob)})
	someID   = rapid.SampledFrom([]string{"1", "2", "3", "4", "5", "6"})
)

func drawUpdate(t *rapid.T) (u agent.Update) {
	for _, id := range rapid.SliceOfN(someID, 0, 3).Draw(t, "added") {
		u.Messages = append(u.Messages, agent.Message{Role: agent.RoleHuman, ID: id, Text: someText.Draw(t, "text")})
	}
	u.Remove = rapid.SliceOfN(someID, 0, 2).Draw(t, "removed")
	switch text := someText.Draw(t, "value"); rapid.IntRange(0, 7).Draw(t, "other") {
	case 0:
		u.Remove = []string{"__remove_all__"}
	case 1:
		u.Title = text
	case 2:
		u.ViewedImages = map[string]agent.ViewedImage{"p": {Base64: text}}
	case 3:
		u.ViewedImages, u.Todos = map[string]agent.ViewedImage{}, []agent.Todo{}
	case 4:
		u.Fields = []agent.FieldUpdate{agent.Field[string]{Name: text}.Set(someText.Draw(t, "field"))}
	}
	return u
}

// merged is what an update does to messages, said as simply as can be.
func merged(messages []agent.Message, u agent.Update) []agent.Message {
	messages = slices.DeleteFunc(slices.Clone(messages), func(m agent.Message) bool {
		return slices.Contains(u.Remove, m.ID) || slices.Contains(u.Remove, "__remove_all__")
	})
	for _, m := range u.Messages {
		if i := slices.IndexFunc(messages, func(old agent.Message) bool { return old.ID == m.ID }); i >= 0 {
			messages[i] = m
		} else {
			messages = append(messages, m)
		}
	}
	return messages
}

func TestTheCurrentStateIsAlwaysWhatTheLogSays(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		s, ctx, key := d.open(), t.Context(), agent.ThreadKey{UserID: "owner", ThreadID: "t"}
		kept, replayed := agent.NewThreads(s.Checkpointer()), agent.NewThreads(logOnly{s.Checkpointer()})
		rapid.Check(t, func(t *rapid.T) {
			same := func(what string, got, want any) {
				if asJSON(got) != asJSON(want) {
					t.Fatalf("%s:\n%.900s\nwant\n%.900s", what, asJSON(got), asJSON(want))
				}
			}
			same("deleting", kept.Delete(ctx, key), nil)
			same("the use of the disk", must(s.DiskUse(ctx, key.UserID)), 0)
			history := []agent.Checkpoint{}
			for range rapid.IntRange(1, 5).Draw(t, "steps") {
				from := must(kept.Get(ctx, key, ""))
				if len(history) > 0 && rapid.Bool().Draw(t, "branches") {
					from = rapid.SampledFrom(history).Draw(t, "from")
				}
				switch writer := rapid.SampledFrom([]*agent.Threads{kept, kept, kept, replayed}).Draw(t, "writer"); rapid.IntRange(0, 3).Draw(t, "verb") {
				case 0:
					must(say(ctx, writer, key, from.ID, agent.Human(someText.Draw(t, "said"))))
				case 1:
					before := must(kept.Get(ctx, key, ""))
					same("rolling back", writer.Rollback(ctx, key, must(say(ctx, writer, key, from.ID, agent.Human("undone"))).RunID), nil)
					same("after a rollback", must(kept.Get(ctx, key, "")), before)
				default:
					u := drawUpdate(t)
					after := must(writer.Update(ctx, key, from.ID, u))
					same("the messages", append([]agent.Message{}, after.State.Messages...), append([]agent.Message{}, merged(from.State.Messages, u)...))
					same("what was stored", must(kept.Get(ctx, key, "")), after)
				}
				history = must(kept.History(ctx, key, "", 99))
			}
			last := must(replayed.Get(ctx, key, ""))
			same("the latest", must(kept.Get(ctx, key, "")), last)
			for _, c := range history {
				same("an earlier state", c, must(replayed.Get(ctx, key, c.ID)))
			}
			size, _, err := kept.Size(ctx, key)
			same("the size", []any{size, err}, []any{last.State.Size(), nil})
			before, limit := rapid.IntRange(-1, 4).Draw(t, "before"), rapid.IntRange(1, 3).Draw(t, "limit")
			page, first, err := kept.Messages(ctx, key, before, limit)
			want := last.State.Messages
			if before >= 0 {
				want = want[:min(before, len(want))]
			}
			same("a page", []any{append([]agent.Message{}, page...), first, err},
				[]any{append([]agent.Message{}, want[max(0, len(want)-limit):]...), max(0, len(want)-limit), nil})
			counted := must(s.DiskUse(ctx, key.UserID))
			same("recounting", s.recountRecords(ctx, key.UserID), nil)
			same("the use of the disk", counted, must(s.DiskUse(ctx, key.UserID)))
		})
	})
}

func FuzzReferences(f *testing.F) {
	f.Add([]byte(`{"a":"`), []byte(`x\"`), []byte(`","b":1}`))
	f.Add([]byte(`["data:image/png;base64,`), []byte(`\\`), []byte(`"]`))
	f.Add([]byte("\x00"), []byte(`"`), []byte(`\`))
	f.Fuzz(func(t *testing.T, before, repeated, after []byte) {
		data := slices.Concat(before, bytes.Repeat(repeated, minBlob/max(1, len(repeated))+1), after)
		parts := longParts(data)
		stored := withReferences(data, parts)
		var whole []byte
		noError(t, walk(stored, func(text []byte) { whole = append(whole, text...) }, func(d digest, length int) {
			p := parts[slices.IndexFunc(parts, func(p part) bool { return p.digest == d })]
			whole = append(whole, data[p.from:][:length]...)
		}))
		short, size, err := outline(stored)
		if !bytes.Equal(whole, data) || size != len(data) || err != nil || json.Valid(data) && !json.Valid(short) {
			t.Errorf("%.99q came back as %.99q, with the outline %.99q of size %d (%v)", data, whole, short, size, err)
		}
	})
}

// watched counts the bytes that are read from a database, and can make its writes fail.
type watched struct {
	kv.DB
	read   *atomic.Int64
	writes *atomic.Int64 // how many more succeed
}

var errCrash = errors.New("as if killed")

func watch(s *Store) watched {
	w := watched{s.db, new(atomic.Int64), new(atomic.Int64)}
	w.writes.Store(1 << 62)
	s.db = w
	return w
}

func (w watched) bytesRead(do func()) int64 {
	w.read.Store(0)
	do()
	return w.read.Load()
}

func (w watched) View(ctx context.Context, fn func(kv.Tx) error) error {
	return w.DB.View(ctx, func(tx kv.Tx) error { return fn(watchedTx{tx, w.read}) })
}

func (w watched) Snapshot(ctx context.Context, fn func(kv.Tx) error) error {
	return w.DB.Snapshot(ctx, func(tx kv.Tx) error { return fn(watchedTx{tx, w.read}) })
}

func (w watched) Update(ctx context.Context, locks []kv.Lock, fn func(kv.Tx) error) error {
	if w.writes.Add(-1) < 0 {
		return errCrash
	}
	return w.DB.Update(ctx, locks, func(tx kv.Tx) error { return fn(watchedTx{tx, w.read}) })
}

type watchedTx struct {
	kv.Tx
	read *atomic.Int64
}

func (w watchedTx) Scan(t kv.Table, r kv.Range, yield func(key, value []byte) bool) error {
	return w.Tx.Scan(t, r, func(key, value []byte) bool {
		w.read.Add(int64(len(key) + len(value)))
		return yield(key, value)
	})
}

func (w watchedTx) GetAll(t kv.Table, keys [][]byte, yield func(int, []byte) bool) error {
	return w.Tx.GetAll(t, keys, func(i int, value []byte) bool {
		w.read.Add(int64(len(value)))
		return yield(i, value)
	})
}

func (w watchedTx) Size(t kv.Table, prefix []byte) (int64, error) {
	size, err := w.Tx.Size(t, prefix)
	w.read.Add(size)
	return size, err
}

func TestReadingAThreadCostsWhatItHoldsNowAndAPageCostsThePage(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		s, ctx, key := d.open(), t.Context(), agent.ThreadKey{UserID: "owner", ThreadID: "t"}
		threads, db := agent.NewThreads(s.Checkpointer()), watch(s)
		for _, text := range []string{strings.Repeat("x", 1<<20), "hi"} {
			must(threads.Update(ctx, key, "", agent.Update{Messages: []agent.Message{{Role: agent.RoleHuman, ID: "m", Text: text}}}))
		}
		latest := must(threads.Get(ctx, key, ""))
		for _, c := range []struct {
			what string
			do   func()
		}{
			{"the latest state", func() { must(threads.Get(ctx, key, "")) }},
			{"that, by its ID", func() { must(threads.Get(ctx, key, latest.ID)) }},
			{"a history of one", func() { must(threads.History(ctx, key, "", 1)) }},
			{"a turn", func() { must(say(ctx, threads, key, latest.ID, agent.Human("go on"))) }},
		} {
			if read := db.bytesRead(c.do); read > 4000 {
				t.Errorf("%s read %d bytes", c.what, read)
			}
		}

		var read []int64
		for _, count := range []int{100, 900} {
			must(threads.Update(ctx, key, "", agent.Update{Messages: slices.Repeat([]agent.Message{agent.Human("more")}, count)}))
			read = append(read, db.bytesRead(func() {
				page, _, err := threads.Messages(ctx, key, -1, 50)
				if len(page) != 50 {
					t.Fatalf("%d messages, %v", len(page), err)
				}
			}))
		}
		if read[1] > read[0]+50 {
			t.Errorf("the newest page read %d bytes, and %d in a longer thread", read[0], read[1])
		}
	})
}

func TestAPictureIsStoredOnce(t *testing.T) {
	s, ctx, key := open(t, t.TempDir()), t.Context(), agent.ThreadKey{UserID: "owner", ThreadID: "t"}
	threads, picture := agent.NewThreads(s.Checkpointer()), strings.Repeat("iVBOR", 200_000)
	for range 3 {
		must(say(ctx, threads, key, "", agent.Message{Role: agent.RoleHuman, Images: []agent.Image{{URL: "data:image/png;base64," + picture}}}))
		must(threads.Update(ctx, key, "", agent.Update{ViewedImages: map[string]agent.ViewedImage{"p": {Base64: picture}}}))
	}
	if used := must(s.DiskUse(ctx, "owner")); used < 1_000_000 || used > 1_020_000 {
		t.Errorf("a picture of 1,000,000 bytes takes %d", used)
	}

	noError(t, s.update(ctx, nil, func(tx kv.Tx) error { return tx.Clear(blobs, nil) }))
	_, err := threads.Get(ctx, key, "")
	isError(t, err, errDamagedBlob)
}

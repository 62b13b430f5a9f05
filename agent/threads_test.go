package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var audit = agent.Field[[]string]{Name: "audit", Reduce: func(old, added []string) []string { return append(old, added...) }}

func audited(entry string) agent.Update {
	return agent.Update{Fields: []agent.FieldUpdate{audit.Set([]string{entry})}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestReducersMergeAndSurviveStorage(t *testing.T) {
	f := at.New(t)
	role := agent.Field[string]{Name: "role"}
	for _, c := range []struct {
		update agent.Update
		want   string
	}{
		{agent.Update{Artifacts: []string{"a", "b", "a"}}, `"artifacts":["a","b"]`},
		{agent.Update{Artifacts: []string{"c", "b"}}, `"artifacts":["a","b","c"]`},
		{agent.Update{ViewedImages: map[string]agent.ViewedImage{"p": {Base64: "1"}, "q": {Base64: "2"}}}, `"p":{"base64":"1"`},
		{agent.Update{ViewedImages: map[string]agent.ViewedImage{"p": {Base64: "3"}}}, `"p":{"base64":"3","mime_type":""},"q"`},
		{agent.Update{Title: "T"}, `"q":{"base64":"2"`},
		{agent.Update{ViewedImages: map[string]agent.ViewedImage{}}, `"title":"T","viewed_images":{}`},
		{agent.Update{Todos: []agent.Todo{{Content: "x", Status: "pending"}}}, `"todos":[{"content":"x","status":"pending"}]`},
		{agent.Update{Todos: []agent.Todo{}}, `"todos":[]`},
		{audited("一"), `"audit":["一"]`},
		{agent.Update{Fields: []agent.FieldUpdate{audit.Set([]string{"二"}), audit.Set([]string{"三"}), role.Set("admin")}}, `"audit":["一","二","三"]`},
		{agent.Update{Fields: []agent.FieldUpdate{role.Set("ad")}}, `"role":"ad"`},
	} {
		live := must(f.Threads.Update(t.Context(), at.Key, "", c.update))
		stored := string(must(json.Marshal(f.Stored().State)))
		at.Contains(t, stored, c.want)
		at.Equal(t, string(must(json.Marshal(live.State))), stored)
	}
	at.Equal(t, fmt.Sprint(audit.Get(f.Stored().State)), "[一 二 三] true")
	at.Equal(t, fmt.Sprint(agent.Field[int]{Name: "role"}.Get(f.Stored().State)), "0 false")
}

func TestAnUpdateFromJSONAddsReplacesAndRemovesMessages(t *testing.T) {
	f := at.New(t)
	for _, c := range [][2]string{
		{`{"messages":"plain","project":{"id":1}}`, "human:plain"},
		{`{"messages":[{"role":"assistant","id":"a","content":"one"},{"type":"human","id":"b","content":"two"}]}`, "human:plain ai:one human:two"},
		{`{"messages":{"type":"ai","id":"a","content":"edited"}}`, "human:plain ai:edited human:two"},
		{`{"messages":[{"type":"remove","id":"a"}]}`, "human:plain human:two"},
		{`{"messages":[{"type":"remove","id":"__remove_all__"},"anew"]}`, "human:anew"},
	} {
		var u agent.Update
		at.Equal(t, json.Unmarshal([]byte(c[0]), &u), nil)
		must(f.Threads.Update(t.Context(), at.Key, "", u))
		at.Equal(t, at.Outline(f.Stored().State.Messages), c[1])
	}
	at.Contains(t, string(must(json.Marshal(f.Stored().State))), `"project":{"id":1}`)
	for _, bad := range []string{`[]`, `{"title":1}`, `{"messages":[{"role":"robot"}]}`, `{"messages":[7]}`} {
		at.Equal(t, errors.Is(json.Unmarshal([]byte(bad), new(agent.Update)), agent.ErrInvalidInput), true)
	}
}

func TestHistoryBranchesAndRollback(t *testing.T) {
	f := at.New(t, modeltest.Say("1"), modeltest.Say("2"), modeltest.Say("3"), modeltest.Say("4"), modeltest.Say("5"))
	outlines := func(before string, limit int) (all []string) {
		for _, c := range must(f.Threads.History(t.Context(), at.Key, before, limit)) {
			at.Equal(t, c, must(f.Threads.Get(t.Context(), at.Key, c.ID)))
			all = append(all, strings.NewReplacer("human:", "", "ai:", "", " ", "").Replace(at.Outline(c.State.Messages)))
		}
		return all
	}
	first, second := f.Say("a"), f.Say("b")
	edited := at.Ask("c")
	edited.From = first.ID
	f.Run(edited)
	regenerated := f.Run(agent.Input{From: second.ParentID})
	at.Equal(t, outlines("", 99), "[a1b4 a1b a1c3 a1c a1b2 a1b a1 a]")
	at.Equal(t, outlines(second.ID, 2), "[a1b a1]")

	at.Equal(t, f.Threads.Rollback(t.Context(), at.Key, regenerated.RunID), nil)
	at.Equal(t, f.Threads.Rollback(t.Context(), at.Key, "a run that stored nothing"), nil)
	f.Say("d")
	at.Equal(t, outlines("", 4), "[a1c3d5 a1c3d a1c3 a1c]")
	_, err := f.Threads.Get(t.Context(), at.Key, regenerated.ID)
	at.Equal(t, errors.Is(err, agent.ErrNoCheckpoint), true)

	at.Equal(t, f.Threads.Delete(t.Context(), at.Key), nil)
	at.Equal(t, outlines("", 99), "[]")
}

// A crash leaves the records that were appended before it, and nothing else.
func TestAfterACrashAtAnyPointTheThreadGoesOnAndNoToolRunsTwice(t *testing.T) {
	whole := at.New(t, at.Calls("ping", "ping"), at.Calls("ping"), modeltest.Say("done"))
	ping, calls := at.Counter("ping")
	whole.Tools = []agent.Tool{ping}
	whole.Say("go")
	records := must(whole.Store.Load(t.Context(), at.Key))
	for n := 1; n < len(records); n++ {
		for _, in := range []agent.Input{at.Ask("go on"), {}} {
			f := at.New(t, modeltest.Say("recovered"))
			f.Tools = whole.Tools
			for i, record := range records[:n] {
				at.Equal(t, f.Store.Append(t.Context(), at.Key, i, record), nil)
			}
			crashed := f.Stored()
			in.From = crashed.ID
			end := f.Run(in)
			at.Equal(t, end.State.Messages[:len(crashed.State.Messages)], crashed.State.Messages)
			at.Equal(t, f.Streamed(), "recovered")
		}
	}
	at.Equal(t, calls.Load(), 3)

	// Going back on purpose is different: that asks for the step again.
	history := must(whole.Threads.History(t.Context(), at.Key, "", 3))
	whole.Server.Push(modeltest.Say("again"))
	whole.Run(agent.Input{From: history[2].ID})
	at.Equal(t, calls.Load(), 4)
}

func TestAThreadOfANewerFormatIsRefused(t *testing.T) {
	f := at.New(t)
	at.Equal(t, f.Store.Append(t.Context(), at.Key, 0, []byte(`{"v":2,"changes":"something else"}`)), nil)
	_, err := f.Try(t.Context(), at.Ask("hi"))
	at.Contains(t, fmt.Sprint(err), "format 2", "upgrade deerflow")
}

func TestNoUpdateLeavesAThreadUnreadable(t *testing.T) {
	f := at.New(t)
	var manyFields agent.Update
	for i := range 257 {
		manyFields.Fields = append(manyFields.Fields, agent.Field[int]{Name: fmt.Sprint("f", i)}.Set(i))
	}
	deep := agent.Message{Role: agent.RoleTool, Artifact: []byte(strings.Repeat("[", 9998) + strings.Repeat("]", 9998))}
	for _, u := range []agent.Update{manyFields, {Messages: []agent.Message{deep}}} {
		_, err := f.Threads.Update(t.Context(), at.Key, "", u)
		at.Equal(t, errors.Is(err, agent.ErrInvalidInput), true)
	}
	odd := agent.Message{Role: agent.RoleHuman, Text: "hi", Images: []agent.Image{{}}, Extra: map[string]json.RawMessage{"files": []byte("1")}}
	must(f.Threads.Update(t.Context(), at.Key, "", agent.Update{Messages: []agent.Message{odd}}))
	at.Equal(t, at.Outline(f.Stored().State.Messages), "human:hi")
}

func TestAWriterThatLostTheThreadCannotAppend(t *testing.T) {
	f := at.New(t, at.Calls("usurp"))
	f.Tools = []agent.Tool{tool("usurp", func(ctx context.Context, _ agent.Call) (agent.Result, error) {
		_, err := agent.NewThreads(f.Store).Update(ctx, at.Key, "", agent.Update{Title: "theirs"})
		return agent.Result{}, err
	})}
	_, err := f.Try(t.Context(), at.Ask("go"))
	at.Equal(t, []any{errors.Is(err, agent.ErrConflict), f.Stored().State.Title}, "[true theirs]")
}

// pinger calls ping until the history has a given length. It costs nothing itself.
type pinger struct{ until int }

func (p pinger) Generate(_ context.Context, req agent.Request, _ func(agent.Delta)) (agent.Message, error) {
	if len(req.Messages) >= p.until {
		return agent.Message{Text: "done"}, nil
	}
	return agent.Message{ToolCalls: []agent.ToolCall{{Name: "ping"}}}, nil
}

func TestAStepStoresTheSameBytesAtAnyLength(t *testing.T) {
	f := at.New(t)
	f.Model = pinger{1010}
	f.Tools = []agent.Tool{tool("ping", func(_ context.Context, call agent.Call) (agent.Result, error) {
		return agent.Result{Text: "pong"}, call.Run.Update(audited("pinged"))
	})}
	in := at.Ask("go")
	in.RecursionLimit = 2000
	f.Run(in)
	records := must(f.Store.Load(t.Context(), at.Key))
	early, late := len(slices.Concat(records[100:110]...)), len(slices.Concat(records[1000:1010]...))
	if late > early*102/100 { // the counters have another digit
		t.Errorf("ten steps stored %d bytes at 100 messages, and %d at 1,000", early, late)
	}
}

// BenchmarkStep is the loop's own cost of a step, averaged over a run of each length.
func BenchmarkStep(b *testing.B) {
	for _, length := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(length, "-messages"), func(b *testing.B) {
			ping, _ := at.Counter("ping")
			a := must(agent.New(agent.Config{Model: pinger{length}, Tools: []agent.Tool{ping}, Threads: agent.NewThreads(new(agent.MemoryCheckpointer))}))
			in := at.Ask("go")
			in.RecursionLimit = 2 * length
			for b.Loop() {
				must(a.Run(b.Context(), in, nil))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*length), "ns/step")
		})
	}
}

// BenchmarkLoad is what a run pays once, to read a thread of 1,000 messages.
func BenchmarkLoad(b *testing.B) {
	ping, _ := at.Counter("ping")
	threads := agent.NewThreads(new(agent.MemoryCheckpointer))
	in := at.Ask("go")
	in.Principal.UserID, in.ThreadID, in.RecursionLimit = at.Key.UserID, at.Key.ThreadID, 2000
	must(must(agent.New(agent.Config{Model: pinger{1000}, Tools: []agent.Tool{ping}, Threads: threads})).Run(b.Context(), in, nil))
	for b.Loop() {
		must(threads.Get(b.Context(), at.Key, ""))
	}
}

func TestAThreadCannotGrowPastItsLimit(t *testing.T) {
	m := agent.Message{Role: agent.RoleHuman, ID: "m", Text: "hi", Metadata: map[string]any{"list": make([]any, 3<<20)}}
	f := at.New(t)
	_, err := f.Threads.Update(t.Context(), at.Key, "", agent.Update{Messages: []agent.Message{m}})
	at.Equal(t, errors.Is(err, agent.ErrInvalidInput), true)
	at.Contains(t, err.Error(), "128 MiB")
	at.Equal(t, f.Stored().ID, "")
}

func TestReplayingMessagesWithIDsTakesMemoryInProportion(t *testing.T) {
	allocated := func(count int) uint64 {
		f := at.New(t)
		for i := range count {
			record := fmt.Appendf(nil, `{"v":1,"id":"c%d","parent":%[1]d,"changes":[{"messages":[{"type":"human","id":"%[1]d","content":"hi"}],"remove":["%d"]}]}`, i, i-10*(i%2))
			at.Equal(t, f.Store.Append(t.Context(), at.Key, i, record), nil)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		at.Equal(t, len(f.Stored().State.Messages), count/2+5)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(300), allocated(3000); long > 20*short {
		t.Errorf("300 messages took %d bytes, and 3,000 took %d", short, long)
	}
}

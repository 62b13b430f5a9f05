package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const pluginTestQuota = 200

// TestPluginStoresConform holds every store to the same behaviour, as a guest sees it.
func TestPluginStoresConform(t *testing.T) {
	conforms := func(t *testing.T, store hostfuncs.Store) {
		t.Run("behaves as a sorted map with a quota", func(t *testing.T) { pluginMatchesModel(t, store) })
		t.Run("loses no concurrent update", func(t *testing.T) { pluginCountsExactly(t, store) })
		t.Run("waits for a scope until the deadline", func(t *testing.T) { pluginWaitsForScope(t, store) })
		t.Run("locks only what a call uses", func(t *testing.T) { pluginLocksWhatItUses(t, store) })
	}
	t.Run("memory", func(t *testing.T) { conforms(t, hostfuncs.NewMemoryStore()) })
	onEachDatabase(t, func(t *testing.T, d database) { conforms(t, &inTurn{nodes: d.nodes()}) })
}

// inTurn gives each call to the next node.
type inTurn struct {
	internalapi.Seal
	nodes []*Store
	calls atomic.Int64
}

func (s *inTurn) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	return s.nodes[int(s.calls.Add(1))%len(s.nodes)].PluginStorage().Lock(ctx, scopes)
}

type pluginCall struct{ *hostfuncs.Session }

func beginPluginCall(store hostfuncs.Store, namespace, user string, shared bool) pluginCall {
	return pluginCall{hostfuncs.NewHost(hostfuncs.Config{
		Namespace: namespace, Store: store, StorageQuota: pluginTestQuota, Logger: slog.New(slog.DiscardHandler),
		Permissions: hostfuncs.Permissions{SharedStorage: shared}, Grant: hostfuncs.Grant{SharedStorage: shared},
	}).Begin(hostfuncs.Call{Kind: "action", Principal: identity.Principal{UserID: user}})}
}

func (c pluginCall) ask(ctx context.Context, name string, args ...string) (string, error) {
	funcs := hostfuncs.Funcs()
	f := funcs[slices.IndexFunc(funcs, func(f hostfuncs.Func) bool { return f.Name == "deerflow_"+name })]
	var blocks [][]byte
	for _, arg := range args {
		blocks = append(blocks, []byte(arg))
	}
	reply, err := f.Call(ctx, c.Session, blocks)
	return string(reply), err
}

// scanAll follows the cursor to the end, and gives key, value, key, value.
func (c pluginCall) scanAll(t *rapid.T, scope, prefix, after string, limit int) (all []string) {
	for {
		page, err := c.ask(t.Context(), scope+"_scan", prefix, after, fmt.Sprintf(`{"limit":%d}`, limit))
		if err != nil {
			t.Fatal(err)
		}
		before := len(all)
		for rest := page[1:]; rest != ""; {
			end := 4 + binary.LittleEndian.Uint32([]byte(rest))
			all, rest = append(all, rest[4:end]), rest[end:]
		}
		if got := (len(all) - before) / 2; got > limit || page[0] == 1 && got < limit || before > 0 && got == 0 {
			t.Fatalf("a page of %d has %d entries, and more = %d", limit, got, page[0])
		}
		if page[0] == 0 {
			return all
		}
		after = all[len(all)-2]
	}
}

func pluginMatchesModel(t *testing.T, store hostfuncs.Store) {
	round := 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		stored := map[string]map[string]string{}
		for range rapid.IntRange(1, 8).Draw(t, "calls") {
			// These names would collide if a store simply joined them.
			namespace := fmt.Sprint("p", round, rapid.SampledFrom([]string{".", ".a"}).Draw(t, "namespace"))
			user := rapid.SampledFrom([]string{"a", "aa", "shared"}).Draw(t, "user")
			owners := map[string]string{"storage": namespace + " " + user, "shared": namespace}
			call, seen := beginPluginCall(store, namespace, user, true), map[string]map[string]string{}
			defer call.Close()
			for scope, owner := range owners {
				seen[scope] = map[string]string{}
				maps.Copy(seen[scope], stored[owner])
			}
			for range rapid.IntRange(1, 25).Draw(t, "steps") {
				scope := rapid.SampledFrom([]string{"storage", "shared"}).Draw(t, "scope")
				pluginStep(t, call, scope, seen[scope])
			}
			if rapid.Bool().Draw(t, "succeeds") {
				if err := call.Commit(t.Context()); err != nil {
					t.Fatal(err)
				}
				stored[owners["storage"]], stored[owners["shared"]] = seen["storage"], seen["shared"]
			}
			call.Close()
		}
	})
}

func pluginStep(t *rapid.T, call pluginCall, scope string, model map[string]string) {
	text := func(label string, least, most int) string {
		return string(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 0xff}), least, most).Draw(t, label))
	}
	key := text("key", 1, 2)
	switch rapid.SampledFrom([]string{"put", "put", "delete", "get", "scan"}).Draw(t, "step") {
	case "put":
		value := text("value", 0, 10)
		size := len(key) + len(value) + 32
		for k, v := range model {
			if k != key {
				size += len(k) + len(v) + 32
			}
		}
		if _, err := call.ask(t.Context(), scope+"_put", key, value); (err == nil) != (size <= pluginTestQuota) {
			t.Fatalf("a put that makes %d bytes: %v", size, err)
		} else if err == nil {
			model[key] = value
		}
	case "delete":
		if _, err := call.ask(t.Context(), scope+"_delete", key); err != nil {
			t.Fatal(err)
		}
		delete(model, key)
	case "get":
		want, found := model[key]
		if got, err := call.ask(t.Context(), scope+"_get", key); got != want || (err == nil) != found {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, found)
		}
	case "scan":
		prefix, after := text("prefix", 0, 1), text("after", 0, 2)
		var want []string
		for _, k := range slices.Sorted(maps.Keys(model)) {
			if strings.HasPrefix(k, prefix) && k > after {
				want = append(want, k, model[k])
			}
		}
		if got := call.scanAll(t, scope, prefix, after, rapid.IntRange(1, 3).Draw(t, "limit")); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

// Half of the calls touch the scopes in the opposite order, which must not deadlock.
func pluginCountsExactly(t *testing.T, store hostfuncs.Store) {
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			call := beginPluginCall(store, "counter", strconv.Itoa(i%2), true)
			defer call.Close()
			for _, scope := range [][]string{{"storage", "shared"}, {"shared", "storage"}}[i/2%2] {
				text, _ := call.ask(t.Context(), scope+"_get", "n")
				n, _ := strconv.Atoi(text)
				time.Sleep(time.Microsecond) // lets another call in, if anything would
				if _, err := call.ask(t.Context(), scope+"_put", "n", strconv.Itoa(n+1)); err != nil {
					t.Error(err)
				}
			}
			if err := call.Commit(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	call := beginPluginCall(store, "counter", "0", true)
	defer call.Close()
	for scope, want := range map[string]string{"storage": "20", "shared": "40"} {
		if got, err := call.ask(t.Context(), scope+"_get", "n"); got != want {
			t.Errorf("%s counted %s, %v; want %s", scope, got, err, want)
		}
	}
}

func pluginWaitsForScope(t *testing.T, store hostfuncs.Store) {
	write := func(ctx context.Context, user string, shared bool) error {
		call := beginPluginCall(store, "busy", user, shared)
		defer call.Close()
		if _, err := call.ask(ctx, "storage_put", "k", "v"); err != nil {
			return err
		}
		return call.Commit(ctx)
	}
	holder := beginPluginCall(store, "busy", "owner", false)
	_, _ = holder.ask(t.Context(), "storage_get", "k")

	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := write(brief, "owner", true); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while the scope is held: %v", err)
	}
	if err := write(t.Context(), "other", true); err != nil {
		t.Errorf("another user: %v", err)
	}
	holder.Close()
	if err := write(t.Context(), "owner", false); err != nil {
		t.Errorf("once it is free: %v", err)
	}
}

func pluginLocksWhatItUses(t *testing.T, store hostfuncs.Store) {
	begin := func(user string) pluginCall {
		call := beginPluginCall(store, "partly", user, true)
		t.Cleanup(call.Close)
		return call
	}
	want := func(call pluginCall, value, name string, args ...string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if got, err := call.ask(ctx, name, args...); got != value || err != nil {
			t.Fatalf("%s: got %q, %v; want %q", name, got, err, value)
		}
	}
	write := func(call pluginCall, value string) {
		t.Helper()
		want(call, "", "shared_put", "k", value)
		want(call, "", "storage_put", "k", value)
	}
	end := func(call pluginCall) {
		t.Helper()
		noError(t, call.Commit(t.Context()))
		call.Close()
	}
	first, holder, peeker, private, waiter := begin("a"), begin("a"), begin("a"), begin("b"), begin("b")
	write(first, "old")
	end(first)
	write(holder, "new")
	want(peeker, "old", "storage_peek", "k")
	want(peeker, "old", "shared_peek", "k")
	want(private, "", "storage_put", "k", "private")
	end(private)

	// A call that gave up on the shared scope has its own still, and can try again.
	want(waiter, "private", "storage_get", "k")
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := waiter.ask(brief, "shared_get", "k")
	isError(t, err, context.DeadlineExceeded)
	end(holder)
	want(waiter, "new", "shared_get", "k")
	want(peeker, "new", "storage_get", "k")
}

func TestPluginDataOutlivesARestartButNotItsUser(t *testing.T) { onEachDatabase(t, pluginDataOutlives) }

func pluginDataOutlives(t *testing.T, d database) {
	s := d.open()
	value := strings.Repeat("x", pluginTestQuota/2)
	for _, user := range []string{"a", "aa"} {
		call := beginPluginCall(s.PluginStorage(), "notes", user, true)
		_, own := call.ask(t.Context(), "storage_put", "k", value)
		_, shared := call.ask(t.Context(), "shared_put", "k", value)
		added := s.AddUser(t.Context(), record.User{ID: user, Email: user + "@example.com"}, record.Password{})
		if err := errors.Join(own, shared, added, call.Commit(t.Context())); err != nil {
			t.Fatal(err)
		}
		call.Close()
	}
	if err := errors.Join(s.RemoveUser(t.Context(), "a"), s.Close()); err != nil {
		t.Fatal(err)
	}

	s = d.open()
	for user, kept := range map[string]bool{"a": false, "aa": true} {
		call := beginPluginCall(s.PluginStorage(), "notes", user, true)
		own, _ := call.ask(t.Context(), "storage_get", "k")
		shared, _ := call.ask(t.Context(), "shared_get", "k")
		_, overQuota := call.ask(t.Context(), "storage_put", "more", value)
		if (own == value) != kept || (overQuota != nil) != kept || shared != value {
			t.Errorf("user %s has %d bytes and sees %d shared; a second value: %v", user, len(own), len(shared), overQuota)
		}
		call.Close()
	}
}

func TestAPluginsFilesGoWithTheirUserOrTheirPlugin(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		ctx, s := t.Context(), d.open()
		// makes reports whether the folder could be made, and so was not there.
		makes := func(namespace, user string) bool {
			call := beginPluginCall(s.PluginStorage(), namespace, user, false)
			defer call.Close()
			made := must(call.Data(ctx)).Mkdir("folder") == nil
			must(0, call.Commit(ctx))
			return made
		}
		for _, user := range []string{"a", "aa"} {
			must(0, s.AddUser(ctx, record.User{ID: user, Email: user + "@example.com"}, record.Password{}))
			if !makes("notes", user) || !makes("notes.more", user) || makes("notes", user) {
				t.Errorf("%s does not have a folder of their own in each plugin", user)
			}
		}
		if !must(s.HasPluginData(ctx, "notes")) {
			t.Error("files do not count as a plugin's data")
		}
		must(0, s.DropPluginData(ctx, "notes"))
		if must(s.HasPluginData(ctx, "notes")) || !makes("notes", "aa") || makes("notes.more", "aa") {
			t.Error("dropping a plugin's data did not remove exactly its files")
		}
		must(0, s.RemoveUser(ctx, "a"))
		must(0, s.RemoveUser(ctx, "aa"))
		if must(s.HasPluginData(ctx, "notes.more")) {
			t.Error("removed users' files are still there")
		}
	})
}

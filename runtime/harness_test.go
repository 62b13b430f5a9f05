package runtime

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// testRegistry is a registry, and its log.
type testRegistry struct {
	*Registry
	t   testing.TB
	mu  sync.Mutex
	log bytes.Buffer
}

func (r *testRegistry) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *testRegistry) logged(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.log.String(), text)
}

// awaitLog returns once the log has text in it n times.
func (r *testRegistry) awaitLog(text string, n int) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); r.logged(text) < n; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("the log has %q %d times, want %d", text, r.logged(text), n)
		}
	}
}

// open gives a registry in which all of sources have loaded.
func open(t testing.TB, o Options, sources ...Source) *testRegistry {
	t.Helper()
	r := &testRegistry{t: t}
	if o.CacheDir == "" {
		o.CacheDir = guesttest.CacheDir(t)
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.NewTextHandler(r, nil))
	}
	var err error
	r.Registry, err = New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	r.mustLoad(sources...)
	return r
}

func (r *testRegistry) mustLoad(sources ...Source) {
	r.t.Helper()
	if failures, err := r.Load(r.t.Context(), sources); err != nil || len(failures) > 0 {
		r.t.Fatal(failures, err)
	}
}

func probe(t testing.TB) Source {
	return Source{Name: "probe", Path: guesttest.Bundle(t, "testdata/guests/probe")}
}

// foreign gives a bundle of a module that has no install, with an action for each export.
func foreign(t testing.TB, namespace string, wasm []byte, exports ...string) Source {
	t.Helper()
	var actions []map[string]string
	for _, export := range exports {
		actions = append(actions, map[string]string{"name": strings.TrimPrefix(export, "_"), "export": export})
	}
	declaration, _ := json.Marshal(map[string]any{
		"api_version": 1, "namespace": namespace, "title": "Foreign", "enabled": true, "backend": actions,
		"permissions": map[string]any{"http": []string{"127.0.0.1"}},
	})
	return Source{Name: namespace, Path: folder(t, map[string][]byte{"plugin.wasm": wasm, "plugin.json": declaration})}
}

func folder(t testing.TB, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func action(namespace, name, user, input string) Call {
	return Call{Kind: bundle.Action, Namespace: namespace, Name: name, Input: []byte(input), Principal: identity.Principal{UserID: user}}
}

func probeAction(name, input string) Call { return action("test.probe", name, "owner", input) }

func probeTool(name, input string) Call {
	call := probeAction(name, input)
	call.Kind = bundle.Tool
	return call
}

// must gives the result of a call that should succeed. Any goroutine may use it.
func (r *testRegistry) must(call Call) string {
	r.t.Helper()
	result, err := r.Call(context.Background(), call)
	if err != nil {
		r.t.Error(err)
	}
	return string(result)
}

// unresettable says why the first plugin needs a new instance for each call, if it does.
func (r *testRegistry) unresettable() string {
	r.t.Helper()
	code := &r.Plugins()[0].code
	guest, err := code.acquire(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	defer code.release()
	return guest.Unresettable()
}

// packed gives the sources as `plugin install` leaves them: zips, each pinned to its digest.
func packed(t testing.TB, sources []Source) (zips []Source) {
	for _, source := range sources {
		files, err := bundle.ReadFiles(source.Path)
		if err != nil {
			t.Fatal(err)
		}
		zip, _ := files.Zip()
		source.Path, source.Digest = filepath.Join(folder(t, map[string][]byte{"plugin.zip": zip}), "plugin.zip"), bundle.Digest(zip)
		zips = append(zips, source)
	}
	return zips
}

package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func configured(source Source, name string, config map[string]any) Source {
	source.Name, source.Config = name, config
	return source
}

func (r *testRegistry) names() (names []string) {
	for _, p := range r.Plugins() {
		names = append(names, p.Name())
	}
	return names
}

func TestBundleThatFailsIsLoggedAndTheOthersLoad(t *testing.T) {
	r, source := open(t, Options{}), probe(t)
	failures, err := r.Load(t.Context(), []Source{
		configured(source, "refuses", map[string]any{"refuse": "no licence key"}),
		source,
		configured(source, "twin", nil),
		{Name: "missing", Path: filepath.Join(t.TempDir(), "none")},
		foreign(t, "test.typo", wat.Guest(t, "stray"), "okay"),
		configured(source, "second", map[string]any{"namespace": "test.second"}),
	})
	if err != nil || len(failures) != 4 || !slices.Equal(r.names(), []string{"probe", "second"}) {
		t.Fatalf("loaded %v, with %v and %v", r.names(), failures, err)
	}
	for i, want := range []string{"no licence key", "Duplicate plugin namespace", "none", "exports no function"} {
		if !strings.Contains(failures[i].Error(), want) || r.logged(want) == 0 {
			t.Errorf("got %v, want %q there and in the log", failures[i], want)
		}
	}
	r.must(probeAction("count", "{}"))
}

func TestFailedReloadKeepsWhatWasServing(t *testing.T) {
	source := probe(t)
	r := open(t, Options{}, configured(source, "probe", map[string]any{"version": "old"}))
	broken := configured(source, "probe", map[string]any{"refuse": "broken"})
	other := configured(source, "other", map[string]any{"namespace": "test.other"})

	broken.Required = true
	if _, err := r.Load(t.Context(), []Source{broken, other}); err == nil || !slices.Equal(r.names(), []string{"probe"}) {
		t.Errorf("with a required failure, loaded %v: %v", r.names(), err)
	}
	broken.Required = false
	if failures, err := r.Load(t.Context(), []Source{broken, other}); err != nil || len(failures) != 1 || len(r.names()) != 2 {
		t.Errorf("loaded %v: %v, %v", r.names(), failures, err)
	}
	if got := r.must(probeAction("caller", "{}")); !strings.Contains(got, `"version":"old"`) {
		t.Errorf("got %s", got)
	}
}

func TestCallUnderWayFinishesOnItsOwnVersion(t *testing.T) {
	source := probe(t)
	r := open(t, Options{}, configured(source, "probe", map[string]any{"version": "old"}))
	var call sync.WaitGroup
	call.Go(func() {
		if got := r.must(probeAction("raise", `{"then":"nap"}`)); got != `"old"` {
			t.Errorf("got %s", got)
		}
	})
	r.awaitLog("napping", 1)
	r.mustLoad(configured(source, "probe", map[string]any{"version": "new"}))
	if got := r.must(probeAction("caller", "{}")); !strings.Contains(got, `"version":"new"`) {
		t.Errorf("got %s", got)
	}
	call.Wait()
}

func TestReloadingTheSameBytesFailsNoCall(t *testing.T) {
	source := foreign(t, "test.stray", wat.Guest(t, "stray"), "ok")
	r := open(t, Options{}, source)
	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for user := range 3 {
		callers.Go(func() {
			for ctx.Err() == nil {
				r.must(action("test.stray", "ok", fmt.Sprint(user), "{}"))
			}
		})
	}
	for range 20 {
		r.mustLoad(source)
	}
	stop()
	callers.Wait()

	r.Close()
	if _, err := r.Call(t.Context(), action("test.stray", "ok", "owner", "{}")); !errors.Is(err, ErrNoPlugin) {
		t.Errorf("after Close: %v", err)
	}
}

func TestGoProgramThatIsNoReactorIsToldTheFix(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(dir, "plugin.wasm"), ".")
	cmd.Dir, cmd.Env = filepath.Join(guesttest.Root(), "testdata", "guests", "bench"), append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	_, err := open(t, Options{}).Load(t.Context(), []Source{{Path: dir, Required: true}})
	if err == nil || !strings.Contains(err.Error(), "-buildmode=c-shared") {
		t.Errorf("got %v", err)
	}
}

package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"

	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
)

// testHost logs to a slice, answers every request with 200, and mounts a folder.
type testHost struct {
	folder string
	log    []string
	// budget, if set, is the most that may be reserved.
	budget, reserved int64
}

var errNoRoom = errors.New("no room")

func (h *testHost) Reserve(_ context.Context, n int64) error {
	if h.budget > 0 && h.reserved+n > h.budget {
		return errNoRoom
	}
	h.reserved += n
	return nil
}

func (h *testHost) Call(context.Context, int, [][]byte) (byte, []byte) { return 0, nil }
func (h *testHost) Log(_ slog.Level, text []byte)                      { h.log = append(h.log, string(text)) }
func (*testHost) Returned()                                            {}

func (h *testHost) SharedMemory(context.Context) *atomic.Int64 { return nil }
func (h *testHost) Mount(int) sys.FS                           { return sysfs.DirFS(h.folder) }

func (h *testHost) HTTP(context.Context, []byte, []byte) (int, map[string][]string, []byte) {
	return http.StatusOK, nil, []byte("reply")
}

func testConfig() Config {
	return Config{
		Memory: 32 << 20, Timeout: time.Minute, Instances: 16, Mounts: []string{"/mnt"},
		InstallHost: func() Host { return &testHost{} },
	}
}

// start gives a guest that is ready for calls.
func start(t testing.TB, engine *Engine, wasm []byte, config Config) *Guest {
	t.Helper()
	guest, err := engine.Start(t.Context(), wasm, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guest.Close)
	if err := guest.Ready(false); err != nil {
		t.Fatal(err)
	}
	return guest
}

func mustCall(t testing.TB, guest *Guest, export string) Result {
	t.Helper()
	result, err := guest.Call(t.Context(), export, nil, &testHost{})
	if err != nil {
		t.Fatalf("%s: %v", export, err)
	}
	return result
}

// onEachResetPath runs test with an engine for each kind of memory that this system has.
func onEachResetPath(t *testing.T, test func(*testing.T, *Engine)) {
	t.Run("copied", func(t *testing.T) { test(t, NewEngine(Options{Snapshot: linear.TakeCopied})) })
	if linear.CanPage() {
		t.Run("paged", func(t *testing.T) { test(t, NewEngine(Options{Snapshot: linear.TakePaged})) })
	}
}

// stock gives an instance of the original module under the unmodified go-sdk.
func stock(t testing.TB, wasm []byte, manifest extism.Manifest, module wazero.ModuleConfig) *extism.Plugin {
	t.Helper()
	manifest.Wasm = []extism.Wasm{extism.WasmData{Data: wasm}}
	plugin, err := extism.NewPlugin(t.Context(), manifest, extism.PluginConfig{EnableWasi: true, ModuleConfig: module}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { plugin.Close(context.Background()) })
	return plugin
}

package python

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing/fstest"
	"time"

	"github.com/tetratelabs/wazero/experimental/sys"
	"github.com/tetratelabs/wazero/experimental/sysfs"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	kit "github.com/deerflow-wasm/deerflow/pdk/python"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

//go:embed plugin/*.py
var pluginModules embed.FS

// Where a plugin's interpreter finds the kit, and the files of its bundle.
const (
	kitDir    = "/opt/deerflow"
	pluginDir = "/plugin"
)

var kitFiles sys.FS = readOnlyFS{&sysfs.AdaptFS{FS: kit.Kit}}

// kitDigest is part of the saved base's name, since the base has imported the kit.
var kitDigest = sync.OnceValue(func() string {
	modules := map[string]string{}
	_ = fs.WalkDir(kit.Kit, ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := fs.ReadFile(kit.Kit, name) // A folder counts as empty.
		modules[name] = string(text)
		return nil
	})
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, modules)))
})

// Base is an interpreter that has imported the kit, and has run no plugin's code. Each plugin starts
// as a copy of it, and they share the memory that they leave unchanged.
type Base struct {
	*sandbox.Guest
	engine *sandbox.Engine
	script *pythonpack.Script
}

// OpenBase restores the base from the pack's cache, or else makes it there. compiling is as in Script.
func OpenBase(ctx context.Context, pack pythonpack.Pack, compiling func(), functions []sandbox.Function, logger *slog.Logger, host func() sandbox.Host) (*Base, error) {
	script := &pythonpack.Script{Pack: pack, Source: "from _deerflow_plugin import *", Modules: pluginModules, Compiling: compiling}
	guest, err := Start(ctx, script, functions, logger, sandbox.Config{
		Memory: 128 << 20, Timeout: 5 * time.Minute, InstallHost: host, SaveAs: pack.ID + kitDigest() + boot(script),
	})
	if err != nil {
		return nil, err
	}
	if err := guest.Ready(true); err != nil {
		guest.Close()
		return nil, err
	}
	return &Base{guest, engineOf(pack, functions, logger), script}, nil
}

// Start is [sandbox.Engine.Start] for the files of a bundle of source. secrets are the names of those that are granted, the users' too.
func (b *Base) Start(ctx context.Context, files map[string][]byte, secrets []string, config sandbox.Config) (*sandbox.Guest, error) {
	tree := make(fstest.MapFS, len(files))
	for name, data := range files {
		tree[name] = &fstest.MapFile{Data: data, Mode: 0o444}
	}
	own := readOnlyFS{&sysfs.AdaptFS{FS: tree}}

	var checked atomic.Bool // Start-up runs again for a user's /data, and the source is the same then.
	config.Base, config.Mounts = b.Guest, []string{"/"}
	config.Interpreter = interpreterOf(b.script, func(f *sandbox.Frame, handler string, input []byte) (sandbox.Result, error) {
		if handler != "install" {
			return enter(f, b.script, own, handler, input)
		}
		input, err := json.Marshal(map[string]any{"install": json.RawMessage(input), "secrets": append([]string{}, secrets...), "check": !checked.Swap(true)})
		if err != nil {
			return sandbox.Result{}, err
		}
		result, err := enter(f, b.script, own, "load", input)
		const needsSettings = 2
		if err == nil && result.Code == needsSettings {
			err = fmt.Errorf("%s\n%w", sandbox.Excerpt(result.Error), pythonpack.ErrNeedsSettings)
		} else if err == nil && result.Code != 0 {
			err = errors.New(sandbox.Excerpt(result.Error))
		}
		return result, err
	})
	return b.engine.Start(ctx, nil, config)
}

// readOnlyFS marks a file system in which root lets nothing be changed.
type readOnlyFS struct{ sys.FS }

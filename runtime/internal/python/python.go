// Package python runs a plugin that is a Python script, on the interpreter of the Python pack.
// It holds all that is particular to that interpreter: its exports, its one import, the files
// that it expects, and the start-up script in guest, which fits its libraries to the sandbox.
//
// A script's top level and its install function run before the snapshot. Each of its handlers
// is a function of the export's name, which takes the input's bytes and returns the output's.
package python

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero/experimental/sys"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime/internal/compilechild"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

const (
	compileTimeout = 30 * time.Minute
	// compileMemory is where the compiler is stopped. It takes half of that on two cores, and more with each further one.
	compileMemory = 6 << 30
	idleInShell   = 2
)

// engines holds one for each cache folder, so that all registries share the native code.
// An engine frees that when its last guest is closed.
var engines sync.Map

// Start is [sandbox.Engine.Start] for a script. The host's mounts must be /mnt/user-data and /mnt/skills,
// and then /data and /tmp unless the script is a command of the shell.
func Start(ctx context.Context, script *pythonpack.Script, functions []sandbox.Function, logger *slog.Logger, config sandbox.Config) (*sandbox.Guest, error) {
	pack := script.Pack
	config.Mounts = []string{"/"}
	if script.InShell {
		// An idle instance is in no budget, and where memory is not paged it is a whole copy of the snapshot.
		config.Instances = min(config.Instances, idleInShell)
		config.SaveAs = pack.ID + boot(script)
	}
	config.Interpreter = interpreterOf(script, func(f *sandbox.Frame, handler string, input []byte) (sandbox.Result, error) {
		return enter(f, script, nil, handler, input)
	})
	guest, err := engineOf(pack, functions, logger).Start(ctx, nil, config)
	if errors.Is(err, compilechild.ErrMemory) {
		return nil, errors.Join(pythonpack.ErrCompileMemory, err)
	}
	return guest, err
}

func engineOf(pack pythonpack.Pack, functions []sandbox.Function, logger *slog.Logger) *sandbox.Engine {
	engine, known := engines.Load(pack.CacheDir)
	if !known {
		engine, _ = engines.LoadOrStore(pack.CacheDir, sandbox.NewEngine(sandbox.Options{
			CacheDir: pack.CacheDir, CompileTimeout: compileTimeout, CompileMemory: compileMemory, Functions: functions, Logger: logger,
		}))
	}
	return engine.(*sandbox.Engine)
}

func interpreterOf(script *pythonpack.Script, enter func(*sandbox.Frame, string, []byte) (sandbox.Result, error)) *sandbox.Interpreter {
	return &sandbox.Interpreter{
		Digest: script.Pack.ModuleDigest, Read: func() ([]byte, error) { return os.ReadFile(script.Pack.Module) }, Compiling: script.Compiling,
		Imports: []sandbox.Import{hostCall}, Enter: enter,
	}
}

//go:embed guest/*.py
var guest embed.FS

// boot gives the source that the interpreter runs first. It ends by serving the call of install.
func boot(script *pythonpack.Script) string {
	modules := map[string]string{"_deerflow_script": script.Source}
	addModules(modules, guest)
	if script.Modules != nil {
		addModules(modules, script.Modules)
	}
	var source strings.Builder
	source.WriteString(modules["_deerflow_boot"] + "\nboot({")
	delete(modules, "_deerflow_boot")
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		pair, _ := json.Marshal([]string{name, modules[name]}) // JSON's strings are Python's too.
		source.WriteString(strings.Replace(string(pair[1:len(pair)-1]), ",", ":", 1) + ",")
	}
	return source.String() + "})"
}

// addModules leaves out what it can't read, whose import then fails by name.
func addModules(modules map[string]string, from fs.FS) {
	_ = fs.WalkDir(from, ".", func(name string, _ fs.DirEntry, _ error) error {
		if module, isPython := strings.CutSuffix(path.Base(name), ".py"); isPython {
			if text, err := fs.ReadFile(from, name); err == nil {
				modules[module] = string(text)
			}
		}
		return nil
	})
}

// enter runs one handler in the interpreter, whose export turn takes source. bundle is nil unless it is a plugin's.
func enter(f *sandbox.Frame, script *pythonpack.Script, bundle sys.FS, handler string, input []byte) (sandbox.Result, error) {
	c := &call{handler: handler, input: input}
	f.State = c
	files := newRoot(f, script)
	files.bundle = bundle
	defer files.close()

	source := "" // After start-up, turn does nothing but serve.
	if handler == "install" {
		if _, err := f.Run("_initialize"); err != nil {
			return sandbox.Result{}, err
		}
		source = boot(script)
	}
	pointer, err := give(f, []byte(source))
	if err == nil {
		_, err = f.Run("turn", pointer, uint64(len(source)))
	}
	switch {
	case err != nil && !errors.Is(err, sandbox.ErrExited):
		return sandbox.Result{}, err
	case c.result == nil:
		return sandbox.Result{}, errors.New("the interpreter ended with no result")
	case handler == "install":
		return *c.result, deepenStack(f)
	}
	return *c.result, nil
}

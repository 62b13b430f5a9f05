package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/javascript"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// An engine starts the guest of a bundle of source. It gives the guest the bundle's files and runs
// install, as a sandbox.Interpreter, so all of its plugins share the native code and each has its own snapshot.
type engine func(ctx context.Context, r *Registry, source Source, files bundle.Files, config sandbox.Config) (*sandbox.Guest, error)

// engines are listed by the name that bundles give. A change that an existing bundle would notice needs a new name.
var engines = map[string]engine{
	pythonpack.PluginEngine: startPython,
	"javascript":            startJavaScript,
}

func startJavaScript(ctx context.Context, r *Registry, _ Source, files bundle.Files, config sandbox.Config) (_ *sandbox.Guest, err error) {
	config.Interpreter, err = javascript.Interpreter(files)
	if err != nil {
		return nil, err
	}
	return r.engine.Start(ctx, nil, config)
}

// startSource is sandbox.Engine.Start for a bundle of source.
func (r *Registry) startSource(ctx context.Context, source Source, code *bundle.Source, config sandbox.Config) (*sandbox.Guest, error) {
	start, known := engines[code.Engine]
	if !known {
		return nil, &bundle.Problem{
			Rule: bundle.RuleEngine.ID, Message: bundle.RuleEngine.Message, File: bundle.SourceFile, Place: bundle.SourceFile,
			Fix: fmt.Sprintf("it needs the engine %q, and this deerflow has only %s; upgrade deerflow",
				code.Engine, strings.Join(slices.Sorted(maps.Keys(engines)), ", ")),
		}
	}
	return start(ctx, r, source, code.Files, config)
}

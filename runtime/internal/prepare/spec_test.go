package prepare

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// documented are the reasons, all in docs/security.md, for which a valid module may be refused.
var documented = []struct{ reason, text string }{
	{"an import from another module", "may import only from"},
	{"a feature past WebAssembly 2.0", "unsupported WebAssembly feature"},
}

type specCommand struct {
	Type, Filename, Name, Text string
	ModuleType                 string `json:"module_type"`
	Line                       int
	Action                     struct {
		Type, Module, Field string
		Args                []specValue
	}
	Expected []specValue
}

// TestTheSpecSuiteHoldsForPreparedModules runs the suites that ship in wazero's module. With -v it gives the counts.
func TestTheSpecSuiteHoldsForPreparedModules(t *testing.T) {
	scripts, err := filepath.Glob(guesttest.WazeroPath(t, "internal/integration_test/spectest/*/testdata/*.json"))
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, script := range scripts {
		run := specRun{T: t, script: script, counts: counts, modules: map[string]api.Module{}}
		run.all()
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[what], what)
	}
	if counts["valid modules loaded"] < 2000 || counts["results and traps as expected"] < 60_000 {
		t.Error("too little of the suite ran")
	}
}

// specRun is one script of a suite.
type specRun struct {
	*testing.T
	script string
	counts map[string]int
	engine wazero.Runtime
	// modules are by their names in the script, and the latest is also under "". One that was refused is nil.
	modules map[string]api.Module
	// registered are those that later modules may import from.
	registered []api.Module
}

func (r *specRun) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(filepath.Dir(r.script), name))
	if err != nil {
		r.Fatal(err)
	}
	return data
}

func (r *specRun) all() {
	var script struct{ Commands []specCommand }
	if err := json.Unmarshal(r.read(filepath.Base(r.script)), &script); err != nil {
		r.Fatal(err)
	}
	r.engine = newEngine(r, wazero.NewRuntimeConfig())
	defer r.engine.Close(context.Background())
	for _, c := range script.Commands {
		var err error
		switch {
		case c.ModuleType == "text":
			r.counts["modules left out, since they are malformed text"]++
		case c.Type == "module":
			err = r.valid(c)
		case c.Type == "register":
			r.registered = append(r.registered, r.modules[c.Name])
		case c.Filename != "":
			err = r.invalid(c)
		case r.modules[c.Action.Module] == nil || slices.Contains(editedAway, c.Action.Field):
			r.counts["results and traps left out, with a refused module"]++
		default:
			r.counts["results and traps as expected"]++
			err = c.check(r.modules[c.Action.Module])
		}
		if err != nil {
			_, name, _ := strings.Cut(r.script, "spectest")
			r.Errorf("%s:%d: %s: %v", name, c.Line, c.Type, err)
		}
	}
}

func (r *specRun) valid(c specCommand) error {
	wasm := r.read(c.Filename)
	if c.Filename == "try_table.1.wasm" {
		wasm = selfContained(wasm)
	}
	module, err := r.load(wasm)
	r.modules[""], r.modules[c.Name] = module, module
	if err == nil {
		r.counts["valid modules loaded"]++
		return nil
	}
	for _, known := range documented {
		if strings.Contains(err.Error(), known.text) {
			r.counts["valid modules refused for "+known.reason]++
			return nil
		}
	}
	return err
}

// invalid is for a module that is malformed or invalid, or that can't be linked or started.
func (r *specRun) invalid(c specCommand) error {
	wasm := r.read(c.Filename)
	if _, err := r.load(wasm); err != nil {
		r.counts["bad modules refused"]++
		return nil
	}
	if strings.Contains(filepath.ToSlash(r.script), "/v1/") {
		if _, err := r.engine.InstantiateWithConfig(r.Context(), wasm, wazero.NewModuleConfig().WithName("")); err == nil {
			r.counts["bad modules of 1.0 loaded, since 2.0 allows them"]++
			return nil
		}
	}
	return errors.New("it loaded, in spite of: " + c.Text)
}

func (r *specRun) load(wasm []byte) (api.Module, error) {
	module, err := instantiate(r.Context(), r.engine, wasm)
	if err != nil && strings.Contains(err.Error(), "may import only from") { // It might have written to what it imports.
		maps.DeleteFunc(r.modules, func(_ string, m api.Module) bool { return slices.Contains(r.registered, m) })
	}
	return module, err
}

// editedAway are the exports whose results selfContained changes.
var editedAway = []string{"catch-imported-alias", "return-call-in-try-catch", "return-call-indirect-in-try-catch"}

// selfContained edits the main module of try_table.wast, which would be refused whole: it
// defines the two tags and the function that it imports, and its two tail calls are plain ones.
func selfContained(wasm []byte) []byte {
	sections := new(module).split(&reader{wasm[len(header):]})
	prepend := func(id, count byte, items ...byte) {
		sections[id] = slices.Concat([]byte{sections[id][0] + count}, items, sections[id][1:])
	}
	sections[sectionImport] = nil
	prepend(sectionTag, 2, 0, 0, 0, 0)
	prepend(sectionFunction, 1, 0)
	prepend(sectionCode, 1, 4, 0, opThrow, 0, opEnd)
	const returnCall, returnCallIndirect = 0x12, 0x13
	for _, edit := range [][2][]byte{
		{{1, 0, 2, 0, returnCall}, {1, 0, 2, 0, opCall}}, {{opI32Const, 0, returnCallIndirect}, {opI32Const, 0, opCallIndirect}},
	} {
		sections[sectionCode] = bytes.Replace(sections[sectionCode], edit[0], edit[1], 1)
	}
	edited := []byte(header)
	for _, id := range sectionOrder {
		if sections[id] != nil {
			edited = append(edited, section(id, sections[id]...)...)
		}
	}
	return edited
}

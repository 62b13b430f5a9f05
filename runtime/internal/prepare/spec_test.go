package prepare

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

const specFolder = "internal/integration_test/spectest/exception-handling/testdata/"

// specRefusals are the valid modules of the specification's tests that are refused, and why.
var specRefusals = map[string]string{
	"tag.1.wasm": "may import only from", "tag.4.wasm": "type form 0x4e", "tag.5.wasm": "type form 0x4e",
	"try_table.2.wasm": "may import only from", "try_table.13.wasm": "value type 0x64",
}

func TestLoweredModulesAgreeWithTheInterpreterOnTheSpecTests(t *testing.T) {
	var valid, invalid, compared, leftOut int
	for _, name := range []string{"tag", "throw", "throw_ref", "try_table"} {
		var script struct {
			Commands []struct {
				Type, Filename string
				Line           int
				Action         struct {
					Field string
					Args  []struct{ Value string }
				}
			}
		}
		if err := json.Unmarshal(guesttest.Wazero(t, specFolder+name+".json"), &script); err != nil {
			t.Fatal(err)
		}
		var original, lowered api.Module
		for _, c := range script.Commands {
			switch c.Type {
			case "module":
				valid++
				wasm := guesttest.Wazero(t, specFolder+c.Filename)
				if c.Filename == "try_table.1.wasm" {
					wasm = selfContained(wasm)
				}
				var err error
				lowered, err = instantiateLowered(t, wasm)
				if want := specRefusals[c.Filename]; (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
					t.Fatalf("%s: got %v, want %q", c.Filename, err, want)
				} else if err == nil {
					original = interpret(t, wasm)
				}
			case "assert_invalid":
				invalid++
				if _, err := instantiateLowered(t, guesttest.Wazero(t, specFolder+c.Filename)); err == nil {
					t.Errorf("%s is invalid, and was loaded", c.Filename)
				}
			case "assert_return", "assert_trap", "assert_exception":
				if lowered == nil {
					leftOut++
					continue
				}
				var args []uint64
				for _, arg := range c.Action.Args {
					bits, _ := strconv.ParseUint(arg.Value, 10, 64)
					args = append(args, bits)
				}
				if got, want := outcome(t, lowered, c.Action.Field, args), outcome(t, original, c.Action.Field, args); got != want {
					t.Errorf("%s.wast:%d: got %s, want %s", name, c.Line, got, want)
				}
				compared++
			}
		}
	}
	t.Logf("%d modules were lowered and %d refused by name; %d invalid ones were refused; %d calls were compared, and %d left out",
		valid-len(specRefusals), len(specRefusals), invalid, compared, leftOut)
	if compared < 60 {
		t.Errorf("only %d calls were compared", compared)
	}
}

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

func interpret(t *testing.T, wasm []byte) api.Module {
	config := wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	instance, err := wazero.NewRuntimeWithConfig(t.Context(), config).Instantiate(t.Context(), wasm)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

// instantiateLowered uses an engine that knows no exceptions.
func instantiateLowered(t *testing.T, wasm []byte) (api.Module, error) {
	prepared, err := Module(wasm)
	if err != nil {
		return nil, err
	}
	engine := wazero.NewRuntime(t.Context())
	_, err = engine.NewHostModuleBuilder(ModuleOwnEnv).NewFunctionBuilder().
		WithFunc(func() int32 { return 1000 }).Export(ImportTick).Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return engine.Instantiate(t.Context(), prepared.Wasm)
}

// outcome describes a call's results, trap or exception.
func outcome(t *testing.T, instance api.Module, export string, args []uint64) string {
	function := instance.ExportedFunction(export)
	results, err := function.Call(t.Context(), args...)
	if thrown, ok := instance.ExportedGlobal(ExportThrown).(api.MutableGlobal); ok && err == nil && uint32(thrown.Get()) != 0 {
		thrown.Set(0)
		return "wasm error: uncaught exception"
	} else if err != nil {
		line, _, _ := strings.Cut(err.Error(), "\n")
		return line
	}
	for i, result := range function.Definition().ResultTypes() {
		if result == api.ValueTypeI32 || result == api.ValueTypeF32 {
			results[i] = uint64(uint32(results[i]))
		}
	}
	return fmt.Sprint(results)
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/runtime/internal/compilechild"
)

// This file holds the three places that use a library's private field. A program may be
// built with other versions than ours, so each refuses or leaves alone what it does not recognise.

var (
	errUnknownExtism = errors.New("this version of extism/go-sdk is not supported; use the one in deerflow's go.mod")
	errUnknownWazero = errors.New("this version of wazero is not supported, since a guest's stack can't be measured; use the one in deerflow's go.mod")
)

// Supported says why no guest could run safely in this program, or gives nil.
var Supported = sync.OnceValue(func() error {
	if _, err := innerField(new(extism.Module)); err != nil {
		return err
	}
	// This is (module (func (export "f"))).
	const smallest = "\x00asm\x01\x00\x00\x00" + "\x01\x04\x01\x60\x00\x00" + "\x03\x02\x01\x00" + "\x07\x05\x01\x01f\x00\x00" + "\x0a\x04\x01\x02\x00\x0b"
	ctx := context.Background()
	engine := wazero.NewRuntimeWithConfig(ctx, compilechild.Config(nil))
	defer engine.Close(ctx)
	module, err := engine.Instantiate(ctx, []byte(smallest))
	if err != nil {
		return fmt.Errorf("WebAssembly can't run here: %w", err)
	}
	_, err = newExport(module.ExportedFunction("f"))
	return err
})

// wazeroModule gives the module that go-sdk wraps. With it we call exports
// directly, without the seven calls into the kernel that go-sdk adds to each, and
// can hand the module to wazero's WASI from behind our guards.
func wazeroModule(plugin *extism.Plugin) (api.Module, error) { return innerField(plugin.Module()) }

func innerField(wrapper *extism.Module) (api.Module, error) {
	field := reflect.ValueOf(wrapper).Elem().FieldByName("inner")
	if !field.IsValid() || field.Type() != reflect.TypeFor[api.Module]() {
		return nil, errUnknownExtism
	}
	return *(*api.Module)(field.Addr().UnsafePointer()), nil
}

// export is a function of an instance, with the native stack that it runs on.
type export struct {
	api.Function
	stack reflect.Value // invalid for an exported import, which has none, and under wazero's interpreter, which bounds its own
}

const wazeroInterpreter = "github.com/tetratelabs/wazero/internal/engine/interpreter"

func newExport(f api.Function) (export, error) {
	engine := reflect.Indirect(reflect.ValueOf(f))
	if engine.Type().PkgPath() == wazeroInterpreter || f.Definition().GoFunction() != nil {
		return export{Function: f}, nil
	}
	stack := engine.FieldByName("stack")
	if !stack.IsValid() || stack.Type() != reflect.TypeFor[[]byte]() || stack.Len() == 0 {
		return export{}, errUnknownWazero
	}
	return export{f, stack}, nil
}

// stackSize is the real size of the stack, which the prepared module can only estimate.
func (e export) stackSize() int64 {
	if !e.stack.IsValid() {
		return 0
	}
	return int64(e.stack.Len())
}

// dropBodies frees the WebAssembly of a compiled module's functions, which wazero keeps and never reads
// again. For Python that is 97 MiB. It reports whether it found them.
func dropBodies(plugin *extism.CompiledPlugin) bool {
	value := reflect.ValueOf(plugin)
	for _, name := range []string{"main", "module", "CodeSection"} {
		for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
			value = value.Elem()
		}
		if value.Kind() != reflect.Struct {
			return false
		}
		value = value.FieldByName(name)
	}
	if value.Kind() != reflect.Slice || value.Type().Elem().Kind() != reflect.Struct {
		return false
	}
	body, found := value.Type().Elem().FieldByName("Body")
	if !found || body.Type != reflect.TypeFor[[]byte]() {
		return false
	}
	for i := range value.Len() {
		*(*[]byte)(value.Index(i).FieldByIndex(body.Index).Addr().UnsafePointer()) = nil
	}
	return true
}

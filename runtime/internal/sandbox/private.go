package sandbox

import (
	"errors"
	"reflect"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero/api"
)

// This file holds the two places that read a library's private field. Each checks
// what it finds, and a test fails if an upgrade moves either.

// wazeroModule gives the module that go-sdk wraps. With it we call exports
// directly, without the seven calls into the kernel that go-sdk adds to each, and
// can hand the module to wazero's WASI from behind our guards.
func wazeroModule(plugin *extism.Plugin) (api.Module, error) {
	field := reflect.ValueOf(plugin.Module()).Elem().FieldByName("inner")
	if !field.IsValid() || field.Type() != reflect.TypeFor[api.Module]() {
		return nil, errors.New("this version of extism/go-sdk is not supported; use the one in deerflow's go.mod")
	}
	return *(*api.Module)(field.Addr().UnsafePointer()), nil
}

// export is a function of an instance, with the native stack that it runs on.
type export struct {
	api.Function
	stack reflect.Value // invalid under wazero's interpreter, which bounds its own
}

func newExport(f api.Function) export {
	e := export{Function: f}
	if field := reflect.ValueOf(f).Elem().FieldByName("stack"); field.IsValid() && field.Type() == reflect.TypeFor[[]byte]() {
		e.stack = field
	}
	return e
}

// stackSize is the real size of the stack, which the prepared module can only estimate.
func (e export) stackSize() int64 {
	if !e.stack.IsValid() {
		return 0
	}
	return int64(e.stack.Len())
}

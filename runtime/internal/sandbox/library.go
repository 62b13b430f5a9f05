package sandbox

import (
	"crypto/sha256"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// OfLibrary gives the Interpreter that runs a library.
func OfLibrary(l *internalapi.Library) *Interpreter {
	interpreter := &Interpreter{
		Digest: sha256.Sum256(l.Module),
		Read:   func() ([]byte, error) { return l.Module, nil },
		Enter: func(f *Frame, handler string, _ []byte) (Result, error) {
			output, err := l.Enter(f.call.Context, f, handler)
			return Result{Output: output}, err
		},
	}
	for name, signature := range l.Stubs {
		params, results, _ := strings.Cut(signature, ":")
		interpreter.Imports = append(interpreter.Imports, Import{
			Module: "env", Name: name, Params: typesOf(params), Results: typesOf(results),
			Run: func(_ *Frame, stack []uint64) { clear(stack) },
		})
	}
	return interpreter
}

func typesOf(letters string) (all types) {
	for _, letter := range letters {
		all = append(all, types{i32, i64, api.ValueTypeF64}[strings.IndexRune("ild", letter)])
	}
	return all
}

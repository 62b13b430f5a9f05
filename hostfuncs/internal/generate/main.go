// Generate writes what follows from the table of host functions: each kit's stubs,
// and the reference in docs/abi.md. Run it from the module's root, as `task generate:abi` does.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// outputs are the generated files. A kit for another language adds a row.
var outputs = []output{
	{"pdk/internal/host/funcs_native.go", goNativeStubs},
	{"pdk/internal/host/funcs_wasm.go", goWasmStubs},
	{"pdk/rust/src/host/funcs.rs", rustStubs},
	{"pdk/typescript/functions.ts", typescriptStubs},
	{"docs/abi.md", reference},
}

type output struct {
	path string
	// render gives the file's text. current is what it has now, for a file that is
	// only partly generated.
	render func(funcs []hostfuncs.Func, current string) (string, error)
}

func main() {
	for _, o := range outputs {
		current, wanted, err := o.texts(".")
		if err == nil && wanted != current {
			err = os.WriteFile(o.path, []byte(wanted), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// texts gives what the file under root has, which is nothing if it is missing, and what it should have.
func (o output) texts(root string) (current, wanted string, err error) {
	data, err := os.ReadFile(filepath.Join(root, o.path))
	if err != nil && !os.IsNotExist(err) {
		return "", "", err
	}
	current = strings.ReplaceAll(string(data), "\r\n", "\n") // Git may have checked it out so on Windows.
	wanted, err = o.render(hostfuncs.Funcs(), current)
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", o.path, err)
	}
	return current, wanted, nil
}

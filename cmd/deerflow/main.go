// Deerflow runs an AI agent and its WebAssembly plugins. See "deerflow help".
package main

import (
	"os"

	"github.com/deerflow-wasm/deerflow/internal/cli"
	"github.com/deerflow-wasm/deerflow/internal/lint"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func main() {
	runtime.ServeCompiler()
	lint.Serve()
	os.Exit(cli.Main())
}

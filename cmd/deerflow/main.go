// Deerflow runs an AI agent and its WebAssembly plugins. See "deerflow help".
package main

import (
	"os"

	"github.com/deerflow-wasm/deerflow/internal/cli"
	"github.com/deerflow-wasm/deerflow/internal/lint"
	"github.com/deerflow-wasm/deerflow/internal/trialcompile"
)

func main() {
	trialcompile.Serve()
	lint.Serve()
	os.Exit(cli.Main())
}

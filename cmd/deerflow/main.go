// Deerflow runs an AI agent and its WebAssembly plugins. See "deerflow help".
package main

import (
	"os"

	_ "github.com/deerflow-wasm/deerflow" // which embeds the kits that `plugin new` copies
	"github.com/deerflow-wasm/deerflow/internal/author/lint"
	"github.com/deerflow-wasm/deerflow/internal/cli"
)

func main() {
	lint.Serve()
	os.Exit(cli.Main())
}

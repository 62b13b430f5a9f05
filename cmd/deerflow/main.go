// Deerflow runs an AI agent and its WebAssembly plugins. See "deerflow help".
package main

import (
	"os"

	"github.com/deerflow-wasm/deerflow/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}

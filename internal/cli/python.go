package cli

import (
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// supplyPython lets any command that loads a Python plugin show what it is waiting for, and
// keep to the configuration's sandbox.python. The file is read only if there is such a plugin.
func supplyPython(cmd *cobra.Command) {
	meter := pythonMeter{newTransferMeter(cmd, "Downloading Python:")}
	cmd.SetContext(pythonpack.WithSupply(cmd.Context(), pythonpack.Supply{
		Progress: meter.show,
		Options: func() pythonpack.Options {
			file, _ := cmd.Flags().GetString("config") // A command that has no such flag gets the default file.
			return config.PythonOptions(file)
		},
	}))
}

package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/telemetry/buildinfo"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "deerflow", version())
			return err
		},
	}
}

func version() string {
	return fmt.Sprintf("%s %s %s/%s", buildinfo.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

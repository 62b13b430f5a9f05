package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
)

func newDoctorCommand() *cobra.Command {
	var (
		configFile string
		timeout    time.Duration
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the models and the MCP servers",
		Long: `Check the configuration and Python, have each model make one short tool call, and connect to
each MCP server. Every failure comes with what to mend, and makes the exit status 1.

It costs two small requests to each model. It opens no data folder, so a server may be running.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilStopped(cmd)
			defer stop()
			var failure error
			failed := 0
			app.Diagnose(ctx, configFile, timeout, func(f app.Finding) {
				if ctx.Err() != nil {
					return
				}
				if f.Verdict == app.Failed {
					failed++
					failure = fmt.Errorf("%d check(s) failed", failed)
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%-7s  %s\n", f.Verdict, inert(f.Subject+": "+f.Text))
			})
			return cmp.Or(ctx.Err(), failure)
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "configuration `FILE` (default config.yaml, if there is one)")
	cmd.Flags().DurationVar(&timeout, "timeout", time.Minute, "how long to wait for each model")
	return cmd
}

package cli

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/author/lint"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
)

type validateCommand struct {
	pluginConfig pluginConfigFlag
	format       string
	options      lint.Options
}

func newValidateCommand() *cobra.Command {
	var c validateCommand
	cmd := &cobra.Command{
		Use:   "validate BUNDLE...",
		Short: "Check that bundles load, and warn of what would break later",
		Long: `Load the bundles together with the server's own loader, and report every problem
with its rule, file, line and fix. What passes here loads in "deerflow run".`,
		Example: `  deerflow plugin validate --strict .
  deerflow plugin validate --format sarif dist/*.zip > deerflow.sarif`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.run,
	}
	c.pluginConfig.register(cmd)
	registerFormat(cmd, &c.format, "text", "json", "sarif", "github")
	cmd.Flags().BoolVar(&c.options.Strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringSliceVar(&c.options.Ignore, "ignore", nil, "`RULE` of a warning to leave out; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(warningIDs(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func warningIDs() (ids []string) {
	for _, r := range lint.Rules() {
		if r.Warning {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func (c *validateCommand) run(cmd *cobra.Command, paths []string) error {
	for _, id := range c.options.Ignore {
		if !slices.Contains(warningIDs(), id) {
			return usagef("--ignore %q is not the rule of a warning; those are %s", id, strings.Join(warningIDs(), ", "))
		}
	}
	sources, err := c.pluginConfig.sources(paths)
	if err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	c.options.GrantFile = c.pluginConfig.file
	tellIfStale(cmd, paths...)
	registry, err := offline.NewRegistry(nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer registry.Close()
	reports, err := lint.Check(ctx, registry, sources, c.options)
	if err != nil {
		return err
	}
	if err := lint.Formats[c.format](cmd.OutOrStdout(), reports, version()); err != nil {
		return err
	}
	if failed := slices.DeleteFunc(reports, func(r *lint.Report) bool { return r.Valid }); len(failed) > 0 {
		return fmt.Errorf("%d of %s failed", len(failed), english.Plural(len(sources), "bundle", ""))
	}
	return nil
}

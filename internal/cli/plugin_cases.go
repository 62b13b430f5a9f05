package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/author/cases"
	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

type testCommand struct {
	pluginConfig           pluginConfigFlag
	bundle, junit, pattern string
	verbose                bool
}

func newTestCommand() *cobra.Command {
	var c testCommand
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run a plugin's YAML test cases in the sandbox",
		Long: `Build the plugin in DIR, or in the current folder, and run the cases in DIR/tests/*.yaml
against it, in the server's own sandbox.

Each case starts with empty storage. No request reaches the network, and no model is needed.`,
		Example: `  deerflow plugin test --run 'users' --junit report.xml
  deerflow plugin test --bundle acme.notes.zip`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.pluginConfig.register(cmd)
	cmd.Flags().StringVar(&c.bundle, "bundle", "", "test this `BUNDLE`, and build nothing")
	cmd.Flags().StringVar(&c.junit, "junit", "", "also write the outcomes to this `FILE`, as JUnit XML")
	cmd.Flags().StringVar(&c.pattern, "run", "", "run only the cases whose names match this `REGEXP`")
	cmd.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "show the log of cases that pass, too")
	return cmd
}

func (c *testCommand) run(cmd *cobra.Command, args []string) error {
	dir := folderArgument(args)
	chosen, err := c.choose(dir)
	if err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	if c.bundle == "" && guestbuild.IsSource(dir) {
		if err := guestbuild.Bundle(ctx, dir, dir); err != nil {
			return err
		}
	}
	outcomes, err := c.runAll(ctx, cmd.OutOrStdout(), chosen)
	if err == nil && c.junit != "" {
		err = os.MkdirAll(filepath.Dir(c.junit), 0o777)
		if err == nil {
			err = os.WriteFile(c.junit, cases.JUnit(outcomes), 0o666)
		}
	}
	if err != nil {
		return err
	}
	if failed := slices.DeleteFunc(outcomes, func(o cases.Outcome) bool { return o.Failure == "" }); len(failed) > 0 {
		return fmt.Errorf("%d of %d failed", len(failed), len(chosen))
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d passed\n", len(chosen))
	return err
}

func (c *testCommand) choose(dir string) ([]cases.Case, error) {
	pattern, err := regexp.Compile(c.pattern)
	if err != nil {
		return nil, usagef("--run: %w", err)
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, usagef("%s is not a folder; give the folder that has tests/, and the bundle with --bundle", dir)
	}
	sources, err := c.pluginConfig.sources([]string{cmp.Or(c.bundle, dir)})
	if err != nil {
		return nil, err
	}
	hasGrant := false
	if c.pluginConfig.file != "" {
		if _, hasGrant, err = config.ReadPluginChanges(c.pluginConfig.file); err != nil {
			return nil, err
		}
	}
	sources[0].GrantAsked = !hasGrant
	all, err := cases.Read(filepath.Join(dir, "tests"), sources[0], config.PluginSettings)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(all, func(one cases.Case) bool { return !pattern.MatchString(one.Name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no case has a name that matches %s", c.pattern)
	}
	return chosen, nil
}

func (c *testCommand) runAll(ctx context.Context, out io.Writer, chosen []cases.Case) (outcomes []cases.Outcome, err error) {
	runner, err := cases.NewRunner(offline.CacheDir())
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	for _, one := range chosen {
		outcome := runner.Run(ctx, one)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		c.print(out, outcome)
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

func (c *testCommand) print(out io.Writer, o cases.Outcome) {
	verdict := "ok  "
	if o.Failure != "" {
		verdict = "FAIL"
	}
	fmt.Fprintln(out, verdict, o.Name)
	for line := range strings.Lines(inert(o.Failure)) {
		fmt.Fprintln(out, "    ", strings.TrimSuffix(line, "\n"))
	}
	if o.Failure != "" || c.verbose {
		for line := range strings.Lines(inert(o.Log)) {
			fmt.Fprint(out, "     log: ", line)
		}
	}
}

package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/guestbuild"
)

func newBuildCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile a plugin's source into a bundle, and print the bundle's path",
		Long: `Compile the Go or Rust source in DIR, or in the current folder, and check that it loads.

The module goes to DIR/plugin.wasm, which makes DIR a bundle. With -o, that folder
gets the module and the browser files, and none of the source.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := folderArgument(args)
			return buildPlugin(cmd, dir, cmp.Or(out, dir))
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", "", "`FOLDER` for the bundle (default DIR)")
	return cmd
}

// folderArgument reads [DIR].
func folderArgument(args []string) string {
	if len(args) > 0 {
		return args[0]
	}
	return "."
}

func buildPlugin(cmd *cobra.Command, dir, out string) error {
	ctx, stop := untilStopped(cmd)
	defer stop()
	if err := guestbuild.Bundle(ctx, dir, out); err != nil {
		return err
	}
	reports, err := validate(ctx, bundleSources([]string{out}))
	if err != nil {
		return err
	}
	if failed := reports[0].Errors; len(failed) > 0 {
		return fmt.Errorf("%s was built, but does not load: %w", out, failed[0])
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), out)
	return err
}

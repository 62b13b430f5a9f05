package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func newBuildCommand() *cobra.Command {
	var pluginConfig pluginConfigFlag
	var out string
	cmd := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Compile a plugin's source into a bundle, and print the bundle's path",
		Long: `Build the source in DIR, or in the current folder, and check that it loads.

Go and Rust give DIR/plugin.wasm, and a script gives DIR/plugin.source, which makes DIR
a bundle. With -o, that folder gets only that file and the browser files. A plugin that
does not load without settings takes them from --plugin-config.

DIR may also be a Python plugin's wheel, whose bundle goes to a new folder beside it.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := folderArgument(args)
			sources, err := pluginConfig.sources([]string{cmp.Or(out, guestbuild.DefaultOutput(dir))})
			if err != nil {
				return err
			}
			return buildPlugin(cmd, dir, sources[0])
		},
	}
	pluginConfig.register(cmd)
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

func buildPlugin(cmd *cobra.Command, dir string, out runtime.Source) error {
	ctx, stop := untilStopped(cmd)
	defer stop()
	if err := guestbuild.Bundle(ctx, dir, out.Path); err != nil {
		return err
	}
	_, err := offline.Try(ctx, out)
	if failure, ok := errors.AsType[*runtime.LoadError](err); ok && errors.Is(err, pythonpack.ErrNeedsSettings) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %s was built but not checked, since it does not load with no settings: %v\n", out.Path, failure.Err)
	} else if ok {
		return fmt.Errorf("%s was built, but does not load: %w", out.Path, failure.Err)
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), out.Path)
	return err
}

// builtSource is the one bundle of a command that builds nothing.
func (f *pluginConfigFlag) builtSource(cmd *cobra.Command, path string) (runtime.Source, error) {
	tellIfStale(cmd, path)
	sources, err := f.sources([]string{path})
	if err != nil {
		return runtime.Source{}, err
	}
	return sources[0], nil
}

// tellIfStale is for the commands that take a folder's module as it is. They don't build
// it, since the folder may be a stranger's and a crate's build script has no sandbox.
func tellIfStale(cmd *cobra.Command, bundles ...string) {
	for _, dir := range bundles {
		if changed, backend := guestbuild.ChangedSinceBuild(dir); changed != "" {
			tell(cmd, "Warning: %s is newer than %s, which is used as it is; `deerflow plugin build %s` builds it again.", changed, backend, dir)
		}
	}
}

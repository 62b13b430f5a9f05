package cli

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func newPackCommand() *cobra.Command {
	var pluginConfig pluginConfigFlag
	var out string
	cmd := &cobra.Command{
		Use:   "pack BUNDLE",
		Short: "Make a zip of a bundle, and print its path",
		Long: `Check that a bundle loads, and make a zip of it. The zip has the files that the
plugin is made of, and LICENSE and NOTICE: no tests or keys. A Python or TypeScript
plugin ships as source, which anyone who has the zip can read. The same files always
give the same bytes, whatever their times, owners and modes.`,
		Example: "  deerflow plugin build . && deerflow plugin pack .",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := pluginConfig.builtSource(cmd, args[0])
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			files, c, err := offline.FilesToPack(ctx, source)
			if err != nil {
				return err
			}
			return writeZip(cmd, cmp.Or(out, c.Namespace+".zip"), files)
		},
	}
	pluginConfig.register(cmd)
	cmd.Flags().StringVarP(&out, "output", "o", "", "`FILE` to write (default NAMESPACE.zip)")
	return cmd
}

func writeZip(cmd *cobra.Command, path string, files bundle.Files) error {
	if offline.IsModuleName(path) {
		return usagef("%s would be read as a bare module; give the zip a name that ends in .zip", path)
	}
	data, err := files.Zip()
	if err != nil {
		return err
	}
	if err := offline.ReplaceFile(path, data); err != nil {
		return err
	}
	tell(cmd, "%s, %s, %s", english.Plural(len(files), "file", ""), humanize.IBytes(uint64(len(data))), bundle.Digest(data))
	_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
	return err
}

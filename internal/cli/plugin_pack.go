package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// legalFile matches what a licence requires to travel with the code.
var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)(-[\w.-]+|\.md|\.txt)?$`)

func newPackCommand() *cobra.Command {
	var pluginConfig pluginConfigFlag
	var out string
	cmd := &cobra.Command{
		Use:   "pack BUNDLE",
		Short: "Make a zip of a bundle, and print its path",
		Long: `Check that a bundle loads, and make a zip of it. The zip has the files that the
plugin is made of, and LICENSE and NOTICE: no source, tests or keys. The same
files always give the same bytes, whatever their times, owners and modes.`,
		Example: "  deerflow plugin build . && deerflow plugin pack .",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := pluginConfig.builtSource(cmd, args[0])
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			files, c, err := filesToPack(ctx, source)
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

// filesToPack loads a bundle to learn which of its files belong to the plugin. Of
// a signed one all do, since the signature covers them.
func filesToPack(ctx context.Context, source runtime.Source) (bundle.Files, *bundle.Contribution, error) {
	p, err := tryPlugin(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	if p.Signer() == nil {
		if names, err = legalFiles(source.Path); err != nil {
			return nil, nil, err
		}
		names = append(names, p.Contribution().Paths...)
	}
	files, err := bundle.ReadFiles(source.Path, names...)
	return files, p.Contribution(), err
}

// legalFiles lists those at the top of a bundle. Only a zip is read whole for that:
// a folder may hold a compiler's output.
func legalFiles(path string) (names []string, err error) {
	if isFolder(path) {
		var entries []os.DirEntry
		entries, err = os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type().IsRegular() {
				names = append(names, entry.Name())
			}
		}
	} else {
		var files bundle.Files
		files, err = bundle.ReadFiles(path)
		names = slices.Collect(maps.Keys(files))
	}
	return slices.DeleteFunc(names, func(name string) bool { return !legalFile.MatchString(name) }), err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isModuleName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".wasm") }

func writeZip(cmd *cobra.Command, path string, files bundle.Files) error {
	if isModuleName(path) {
		return usagef("%s would be read as a bare module; give the zip a name that ends in .zip", path)
	}
	data, err := files.Zip()
	if err != nil {
		return err
	}
	if err := replaceFile(path, data); err != nil {
		return err
	}
	tell(cmd, "%s, %s, %s", english.Plural(len(files), "file", ""), humanize.IBytes(uint64(len(data))), bundle.Digest(data))
	_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
	return err
}

// replaceFile leaves either the old file or the whole of the new one.
func replaceFile(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a folder or a device; name a file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".deerflow-*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
)

// checkDataDir refuses what a script's unset variable gives, unless the command can do without a folder.
func checkDataDir(cmd *cobra.Command) error {
	if flag := cmd.Flag("data-dir"); flag != nil && flag.DefValue != "" && flag.Value.String() == "" {
		return usagef("--data-dir must not be empty")
	}
	return nil
}

// explainDataDir adds the fix to a refusal of the data folder, which any part may be the first to meet.
func explainDataDir(cmd *cobra.Command, err error) error {
	flag := cmd.Flag("data-dir")
	refusal, ofFile := errors.AsType[*fs.PathError](err)
	if flag == nil || flag.Value.String() == "" || !ofFile {
		return err
	}
	dir := flag.Value.String()
	switch {
	case !within(dir, refusal.Path) && !within(refusal.Path, dir):
		return err
	case errors.Is(refusal, fs.ErrPermission):
		return fmt.Errorf("%w; run deerflow as a user who can write in %s, or choose another folder with --data-dir", err, dir)
	case errors.Is(refusal, syscall.EROFS), errors.Is(refusal, syscall.ENOTDIR):
		return fmt.Errorf("%w; choose another folder with --data-dir", err)
	}
	return err
}

func within(dir, path string) bool {
	dir, dirErr := filepath.Abs(dir)
	path, pathErr := filepath.Abs(path)
	rest, err := filepath.Rel(dir, path)
	return errors.Join(dirErr, pathErr, err) == nil && filepath.IsLocal(rest)
}

package offline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// legalFile matches what a licence requires to travel with the code.
var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)(-[\w.-]+|\.md|\.txt)?$`)

// FilesToPack loads a bundle to learn which of its files belong to the plugin. Of
// a signed one all do, since the signature covers them.
func FilesToPack(ctx context.Context, source runtime.Source) (bundle.Files, *bundle.Contribution, error) {
	p, err := Try(ctx, source)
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
	if IsFolder(path) {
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

// IsFolder tells a bundle that is a folder from one that is a file.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsModuleName reports whether a file of that name is read as a bare module.
func IsModuleName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".wasm") }

// ReplaceFile leaves either the old file or the whole of the new one.
func ReplaceFile(path string, data []byte) error {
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

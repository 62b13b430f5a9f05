package pythonpack

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Metadata gives the METADATA file of each distribution in the pack, by its normalised name.
func (p Pack) Metadata() (map[string][]byte, error) {
	all := map[string][]byte{}
	return all, p.eachDistribution(func(folder fs.FS, info string) (err error) {
		name, _ := distribution(info)
		all[name], err = fs.ReadFile(folder, info+"/METADATA")
		return err
	})
}

// eachDistribution visits every .dist-info folder of the pack.
func (p Pack) eachDistribution(visit func(folder fs.FS, info string) error) error {
	stdlib, err := zip.OpenReader(filepath.Join(p.Root, Stdlib))
	if err != nil {
		return err
	}
	defer stdlib.Close()
	for _, folder := range []fs.FS{stdlib, os.DirFS(filepath.Join(p.Root, SitePackages))} {
		found, _ := fs.Glob(folder, "*.dist-info") // The pattern is well formed.
		for _, info := range found {
			if err := visit(folder, info); err != nil {
				return err
			}
		}
	}
	return nil
}

// ErrNoPureWheel means that the index has a package, but not as a wheel that the sandbox could load.
var ErrNoPureWheel = errors.New("no version that fits has a wheel of pure Python")

// Downloader fetches a plugin's dependencies. The zero value works.
type Downloader struct{ pip []string }

// Pure has the machine's pip put in dir the newest pure wheel of a package that meets the
// specifiers, without its dependencies, and gives the file. pip builds and runs nothing of a wheel.
func (d *Downloader) Pure(ctx context.Context, dir, name, specifiers string) (string, error) {
	work, err := os.MkdirTemp(dir, workPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if d.pip == nil {
		if d.pip, err = findPip(ctx, work); err != nil {
			return "", err
		}
	}
	pip := d.pip
	output, err := runPip(ctx, pip, work, "download", "--quiet", "--retries", "2", "--only-binary", ":all:", "--no-deps",
		"--python-version", Version, "--ignore-requires-python", "--platform", "any", "--dest", "fetched", "--", name+specifiers)
	if err != nil && strings.Contains(string(output), "No matching distribution") {
		// pip says that too of a name that is misspelt, and of an index that it can't reach.
		if _, err := runPip(ctx, pip, work, "index", "versions", "--retries", "0", "--pre", "--ignore-requires-python", "--", name); err == nil {
			return "", fmt.Errorf("%w (%s%s)", ErrNoPureWheel, name, specifiers)
		}
	}
	fetched, _ := os.ReadDir(filepath.Join(work, "fetched"))
	if err != nil || len(fetched) != 1 {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%w:\n%s", errPipFailed, lastLines(string(output), 8)))
	}
	file := filepath.Join(dir, fetched[0].Name())
	return file, os.Rename(filepath.Join(work, "fetched", fetched[0].Name()), file)
}

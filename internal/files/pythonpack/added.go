package pythonpack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// wheelName is NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.
var wheelName = regexp.MustCompile(`^[^-]+-[^-]+(-\d[^-]*)?-[^-]+-[^-]+-[^-]+\.whl$`)

// findWheels gives the wheels that some paths are or hold, in the order of their names.
func findWheels(paths []string) (wheels []string, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("sandbox.python.wheels: %w", err)
		}
		if !info.IsDir() {
			wheels = append(wheels, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, fmt.Errorf("sandbox.python.wheels: %w", err)
		}
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' && (strings.HasSuffix(name, ".whl") || strings.HasSuffix(name, ".tar.gz")) {
				wheels = append(wheels, filepath.Join(path, name))
			}
		}
	}
	for _, path := range wheels {
		if !wheelName.MatchString(filepath.Base(path)) {
			return nil, fmt.Errorf("sandbox.python.wheels: %s is not a wheel; get one with `pip download --only-binary :all:`, and keep its name", path)
		}
	}
	slices.SortFunc(wheels, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return slices.Compact(wheels), nil
}

// extend gives the pack with a root of its own, which also has the operator's wheels.
func (i *Installer) extend(ctx context.Context, pack Pack, wheels []string) (Pack, error) {
	wheels, err := i.usable(pack, wheels)
	if err != nil {
		return Pack{}, err
	}
	if len(wheels) == 0 {
		return pack, nil
	}
	for _, path := range wheels {
		content, err := os.ReadFile(path)
		if err != nil {
			return Pack{}, err
		}
		pack.ID = digestOf(pack.ID, sha256.Sum256(content))
	}
	dir := filepath.Join(i.options.Dir, rootPrefix+pack.ID)
	err = i.build(ctx, dir, func(_, into string) error {
		root := filepath.Join(into, "root")
		if err := linkTree(pack.Root, root); err != nil {
			return err
		}
		for _, path := range wheels {
			if err := extractAll(path, filepath.Join(root, SitePackages), installedName); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Pack{}, err
	}
	pack.Root = filepath.Join(dir, "root")
	return pack, nil
}

// usable leaves out the wheels of packages that the pack has, since pip downloads a package's
// dependencies with it. It refuses any other that has native code, and two of one package.
func (i *Installer) usable(pack Pack, wheels []string) (kept []string, err error) {
	has, err := packages(pack)
	if err != nil {
		return nil, err
	}
	taken := map[string]string{}
	for _, path := range wheels {
		name, version := distribution(filepath.Base(path))
		switch {
		case has[name] != "":
			if has[name] != version {
				i.options.Logger.Info("Python keeps its own version of a package", "package", name, "version", has[name], "ignored", path)
			}
		case !strings.HasSuffix(path, "-none-any.whl"):
			return nil, fmt.Errorf("sandbox.python.wheels: %s has native code, which can't be loaded in the sandbox; only wheels whose names end in -none-any.whl can", path)
		case taken[name] != "":
			return nil, fmt.Errorf("sandbox.python.wheels: %s and %s are the same package; keep one", taken[name], path)
		default:
			taken[name] = path
			kept = append(kept, path)
		}
	}
	return kept, nil
}

// packages gives the version of each package in a pack.
func packages(pack Pack) (map[string]string, error) {
	versions := map[string]string{}
	return versions, pack.eachDistribution(func(_ fs.FS, info string) error {
		name, version := distribution(info)
		versions[name] = version
		return nil
	})
}

// linkTree makes a copy of a folder that takes no room, where the file system has hard links.
func linkTree(from, to string) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch target := filepath.Join(to, name); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case os.Link(filepath.Join(from, name), target) == nil:
			return nil
		default:
			return copyOut(source, name, target)
		}
	})
}

package pybuild

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// builtIn are the distributions that the kit stands for.
var builtIn = []string{"deerflow-extension-api", "deerflow-pdk"}

// resolver chooses a version of each dependency: the pack's if that fits, or else the newest pure one.
//
// pip is asked for one wheel at a time. Left to resolve, it would look for a way around a native
// dependency, and might take a years-old pure version of the package that needs it.
type resolver struct {
	source   string
	download pythonpack.Downloader
	inPack   map[string][]byte // METADATA by name; nil until a dependency needs it
	// limits gathers the specifiers that are met. If a later one rules a choice out, all is chosen again under them.
	limits map[string][]string
	chosen map[string]*wheel
	seen   map[string]bool // by name[extra]
}

var errChooseAgain = errors.New("a dependency rules out a version that was chosen")

// resolve gives the wheels that must go into the bundle, in the order of their names.
func resolve(ctx context.Context, source string, requires []string) (wheels []*wheel, err error) {
	r := &resolver{source: source, limits: map[string][]string{}}
	for err = errChooseAgain; errors.Is(err, errChooseAgain); { // Each round has added a limit.
		r.chosen, r.seen = map[string]*wheel{}, map[string]bool{}
		err = r.add(ctx, requires, "", false, nil)
	}
	for _, name := range slices.Sorted(maps.Keys(r.chosen)) {
		wheels = append(wheels, r.chosen[name])
	}
	return wheels, err
}

// add meets what a package requires with an extra. Of one in the pack, only what the extra adds is unmet. via is how it came to be needed.
func (r *resolver) add(ctx context.Context, requires []string, extra string, isInPack bool, via []string) error {
	var needed []requirement
	for _, text := range requires {
		req, malformed := parseRequirement(text)
		applies, err := req.applies(extra)
		always, _ := req.applies("")
		switch {
		case err != nil:
			return err
		case !applies || isInPack && always || slices.Contains(builtIn, req.name):
			continue
		case malformed != nil:
			return malformed
		}
		needed = append(needed, req)
		for _, specifier := range req.specifiers {
			if slices.Contains(r.limits[req.name], specifier) {
				continue
			}
			r.limits[req.name] = append(r.limits[req.name], specifier)
			if w := r.chosen[req.name]; w != nil && !satisfies(w.version, req.specifiers) {
				return errChooseAgain
			}
		}
	}
	for _, req := range needed {
		if err := r.meet(ctx, req, append(slices.Clip(via), req.name)); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) meet(ctx context.Context, req requirement, via []string) (err error) {
	w := r.chosen[req.name]
	if w == nil {
		if w, err = r.choose(ctx, req.name); err != nil {
			return fmt.Errorf("the plugin needs %s: %w", strings.Join(via, ", which needs "), err)
		}
		r.chosen[req.name] = w
	}
	for _, extra := range append([]string{""}, req.extras...) {
		key := req.name + "[" + extra + "]"
		if r.seen[key] {
			continue
		}
		r.seen[key] = true
		if err := r.add(ctx, w.requires, extra, w.files == nil, via); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) choose(ctx context.Context, name string) (*wheel, error) {
	if err := r.openPack(ctx); err != nil {
		return nil, err
	}
	limits := r.limits[name]
	packed, requires := readMetadata(r.inPack[name])
	if packed != "" && satisfies(packed, limits) {
		return &wheel{version: packed, requires: requires}, nil
	}
	dir, err := r.folderFor(name)
	if err != nil {
		return nil, err
	}
	file := fitting(dir, limits)
	if file == "" {
		file, err = r.download.Pure(ctx, dir, name, strings.Join(limits, ","))
	}
	switch {
	case errors.Is(err, pythonpack.ErrNoPureWheel) && packed != "":
		return nil, fmt.Errorf("deerflow's Python has version %s, which is not %s, and %w; allow that version", packed, strings.Join(limits, ","), err)
	case errors.Is(err, pythonpack.ErrNoPureWheel):
		return nil, fmt.Errorf("%w. Native code can't be loaded in the sandbox, so do without it. "+
			"If it is pure Python with no wheel, make one with `pip wheel`, and name its folder in PIP_FIND_LINKS", err)
	case err != nil:
		return nil, err
	}
	w, err := readWheel(file)
	if err == nil && nativeFile(w.files) != "" {
		err = fmt.Errorf("its %s is native code, which can't be loaded in the sandbox, so do without it", nativeFile(w.files))
	}
	return w, err
}

func (r *resolver) openPack(ctx context.Context) error {
	if r.inPack != nil {
		return nil
	}
	supply := pythonpack.SupplyOf(ctx)
	pack, err := supply.Ensure(ctx, supply.Progress)
	if err == nil {
		r.inPack, err = pack.Metadata()
	}
	return err
}

// folderFor gives the place of a package's downloads. Each source has its own, since two may use different indexes.
func (r *resolver) folderFor(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	source, err := filepath.Abs(r.source)
	dir := filepath.Join(cache, "deerflow", "wheels", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))), name)
	return dir, errors.Join(err, os.MkdirAll(dir, 0o700))
}

// fitting gives the newest wheel in dir that is within the limits, or "".
func fitting(dir string, limits []string) (file string) {
	entries, _ := os.ReadDir(dir)
	var newest version
	for _, entry := range entries {
		parts := strings.Split(entry.Name(), "-")
		if !IsWheel(entry.Name()) || len(parts) < 2 || !satisfies(parts[1], limits) {
			continue
		}
		if v := parseVersion(parts[1]); file == "" || v.compare(newest) > 0 {
			file, newest = filepath.Join(dir, entry.Name()), v
		}
	}
	return file
}

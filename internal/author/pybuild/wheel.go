package pybuild

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// wheel is a distribution. One that the Python pack has comes with no files.
type wheel struct {
	version  string
	requires []string
	files    bundle.Files // by their installed paths
	info     string       // the .dist-info folder
}

func readWheel(file string) (*wheel, error) {
	if !strings.HasSuffix(strings.ToLower(file), "-none-any.whl") {
		return nil, fmt.Errorf("%s has native code, which can't be loaded in the sandbox; only a wheel whose name ends in -none-any.whl can", filepath.Base(file))
	}
	all, err := bundle.ReadFiles(file)
	if err != nil {
		return nil, err
	}
	w := &wheel{files: bundle.Files{}}
	for name, data := range all {
		top, rest, _ := strings.Cut(name, "/")
		if strings.HasSuffix(top, ".dist-info") && rest == "METADATA" {
			w.info = top
			w.version, w.requires = readMetadata(data)
		}
		if strings.HasSuffix(top, ".data") { // Of that folder only the libraries can be imported.
			scheme, inside, _ := strings.Cut(rest, "/")
			if scheme != "purelib" && scheme != "platlib" {
				continue
			}
			name = inside
		}
		w.files[name] = data
	}
	if w.info == "" {
		return nil, fmt.Errorf("%s is not a wheel: it has no .dist-info/METADATA", file)
	}
	return w, nil
}

// readMetadata reads the header of a METADATA file.
func readMetadata(text []byte) (version string, requires []string) {
	for line := range strings.Lines(string(text)) {
		if strings.TrimRight(line, "\r\n") == "" {
			break
		}
		switch key, value, _ := strings.Cut(line, ":"); strings.ToLower(key) {
		case "version":
			version = strings.TrimSpace(value)
		case "requires-dist":
			requires = append(requires, strings.TrimSpace(value))
		}
	}
	return version, requires
}

// readOwnWheel reads a plugin. A wheel has no [tool.deerflow.permissions], so it takes whatever it is granted.
func readOwnWheel(file string) (*project, error) {
	w, err := readWheel(file)
	if err != nil {
		return nil, err
	}
	points, group := map[string]string{}, ""
	for line := range strings.Lines(string(w.files[path.Join(w.info, "entry_points.txt")])) {
		line = strings.TrimSpace(line)
		if name, value, isEntry := strings.Cut(line, "="); strings.HasPrefix(line, "[") {
			group = strings.Trim(line, "[] ")
		} else if isEntry && group == entryGroup && !strings.ContainsAny(line[:1], "#;") {
			points[strings.TrimSpace(name)] = value
		}
	}
	p := &project{entry: entry{Path: []string{"."}, Version: w.version}, requires: w.requires, files: w.files}
	if err := p.entry.choose(points); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return p, nil
}

package bundle

import (
	"io/fs"
	"testing/fstest"
)

const maxFiles = 10_000

// Files is the content of a bundle, by paths with "/" between folders.
type Files map[string][]byte

// ReadFiles reads the named files of the bundle at path or, with no names, all of
// them, whether the plugin needs them or not, apart from the litter of macOS and
// Windows. It refuses a symlink, more than 10,000 files, and more than 96 MiB.
func ReadFiles(path string, names ...string) (Files, error) {
	b, err := locate(path)
	if err != nil {
		return nil, err
	}
	return b.readFiles(path, names)
}

// ParseFiles is ReadFiles for a zip, or a module whose name ends in .wasm, that
// is already in memory.
func ParseFiles(name string, data []byte) (Files, error) {
	archive, err := readArchive(name, data)
	if err != nil {
		return nil, err
	}
	return (&Bundle{archive: archive}).readFiles(name, nil)
}

func (b *Bundle) readFiles(path string, names []string) (Files, error) {
	tree, err := b.files()
	if err != nil {
		return nil, err
	}
	defer tree.close()
	if names == nil {
		names, err = tree.walk(path)
		if err != nil {
			return nil, err
		}
	}
	files, total := Files{}, 0
	for _, name := range names {
		data, p := tree.read(name, maxWasmBytes, backendFaults)
		if p != nil {
			return nil, p
		}
		total += len(data)
		if total > maxArchiveBytes {
			return nil, problem(ruleBundleSize, inFile(name), "with it the files pass %s together; give only the built bundle", byteSize(maxArchiveBytes))
		}
		files[name] = data
	}
	return files, nil
}

func (t *tree) walk(path string) (names []string, err error) {
	err = fs.WalkDir(t.fs, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && isLitter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || isLitter(entry.Name()):
		case len(names) == maxFiles:
			return problem(ruleBundleSize, outside(path), "it has more than %d files; give only the built bundle", maxFiles)
		default:
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// Open gives the bundle that is made of exactly these bytes, so what a caller
// has verified is what loads. The caller must not change them afterwards.
func (f Files) Open() (*Bundle, error) {
	return (&Bundle{archive: f.fs()}).open("the bundle")
}

func (f Files) fs() fs.FS {
	files := make(fstest.MapFS, len(f))
	for name, data := range f {
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	maxArchiveBytes   = 96 << 20
	maxArchiveEntries = 100_000 // files and folders, whether listed or implied
	maxEntryBytes     = 1024    // of a name
	maxEntryDepth     = 64
)

func openArchive(name string, info fs.FileInfo) (fs.FS, error) {
	if !info.Mode().IsRegular() {
		return nil, problem(RuleNotBundle, outside(name), "give a folder, a zip or a .wasm file")
	}
	if info.Size() > maxArchiveBytes {
		return nil, problem(ruleBundleSize, outside(name), "it has %d bytes, and the limit for one file is %s", info.Size(), byteSize(maxArchiveBytes))
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return readArchive(name, data)
}

// readArchive gives the bundle that a zip or a bare module is. Nothing is
// decompressed until it is read.
func readArchive(name string, data []byte) (fs.FS, error) {
	if base := filepath.Base(name); strings.EqualFold(filepath.Ext(base), ".wasm") {
		return Files{strings.TrimLeft(base[:len(base)-len(".wasm")], ".") + ".wasm": data}.fs(), nil
	}
	if bytes.HasPrefix(data, []byte("\x00asm")) {
		return nil, problem(RuleNotBundle, outside(name), "it is a bare module; give it a name that ends in .wasm")
	}
	// zip.NewReader keeps every header that it finds, whatever number the archive claims.
	if bytes.Count(data, []byte("PK\x01\x02")) > maxArchiveEntries {
		return nil, tooManyEntries(name)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // cleanEntries names such a path
		return nil, problem(RuleNotBundle, outside(name), "give a folder or a whole zip (%v)", err)
	}
	if err := cleanEntries(name, archive); err != nil {
		return nil, err
	}
	return belowTopFolders(archive)
}

// cleanEntries drops file managers' metadata and normalises names. It refuses an archive
// that tools would unpack in different ways, or outside its folder.
func cleanEntries(name string, archive *zip.Reader) error {
	isFolder := map[string]bool{}
	var kept []*zip.File
	for _, file := range archive.File {
		place := outside(fmt.Sprintf("%s: %.200q", name, file.Name))
		slashed := strings.ReplaceAll(file.Name, `\`, "/")
		if len(slashed) > maxEntryBytes || strings.Count(slashed, "/") > maxEntryDepth {
			return problem(ruleArchive, place, "a path may have at most %d bytes and %d folders", maxEntryBytes, maxEntryDepth)
		}
		steps := strings.Split(slashed, "/")
		if steps[0] == "" || strings.HasSuffix(steps[0], ":") || slices.Contains(steps, "..") {
			return problem(ruleArchive, place, "the path leads outside the bundle; zip the folder again with relative paths")
		}
		// Windows writes names in the local code page. Only a top folder can be both
		// needed and not ASCII, so it is enough that they stay distinct.
		entry := path.Clean(slashed)
		if !utf8.ValidString(entry) {
			entry, _ = charmap.CodePage437.NewDecoder().String(entry)
		}
		if entry == "." || slices.ContainsFunc(steps, isLitter) {
			continue
		}

		folder := strings.HasSuffix(slashed, "/") || file.Mode().IsDir()
		if !folder {
			file.Name = entry
			kept = append(kept, file)
		}
		for at := entry; at != "."; at, folder = path.Dir(at), true {
			if was, seen := isFolder[at]; seen && was && folder {
				break
			} else if seen {
				return problem(ruleArchive, place, "the archive has %.200q twice; zip the folder again", at)
			}
			isFolder[at] = folder
		}
		if file.Flags&1 != 0 {
			return problem(ruleArchive, place, "it is encrypted; zip the folder again with no password")
		}
		if len(isFolder) > maxArchiveEntries {
			return tooManyEntries(name)
		}
	}
	archive.File = kept
	return nil
}

func tooManyEntries(name string) error {
	return problem(ruleBundleSize, outside(name), "a zip may have at most %d files and folders; zip only the built bundle", maxArchiveEntries)
}

// isLitter reports whether a file manager, not the author, made the name.
func isLitter(name string) bool {
	return name == "__MACOSX" || name == ".DS_Store" || strings.HasPrefix(name, "._") ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

// belowTopFolders descends while the archive's only entry is a folder, which is what
// zipping the bundle's folder, and not its contents, produces.
func belowTopFolders(files fs.FS) (fs.FS, error) {
	for {
		top, err := fs.ReadDir(files, ".")
		if err != nil || len(top) != 1 || !top[0].IsDir() {
			return files, err
		}
		files, err = fs.Sub(files, top[0].Name())
		if err != nil {
			return nil, err
		}
	}
}

package bundle

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxManifestBytes  = 64 << 10
	maxAssets         = 256
	maxAssetPathBytes = 512
	maxAssetBytes     = 4 << 20
	maxAllAssetBytes  = 16 << 20

	assetPathRule = `a path has at most 512 letters, digits, "_", "-" and ".", with "/" between folders, and no part begins with "."`
)

var assetPath = regexp.MustCompile(`^[\w-][\w.-]*(/[\w-][\w.-]*)*$`)

func validAssetPath(name string) bool {
	return len(name) <= maxAssetPathBytes && assetPath.MatchString(name)
}

// mediaTypes is all that is ever served. It has no HTML, and does not depend on the system's table.
var mediaTypes = map[string]string{
	".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css",
	".json": "application/json", ".map": "application/json", ".wasm": "application/wasm",
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
	".webp": "image/webp", ".svg": "image/svg+xml", ".ico": "image/x-icon",
	".woff": "font/woff", ".woff2": "font/woff2", ".ttf": "font/ttf", ".otf": "font/otf",
}

// manifest is ui_manifest.json. The fields are in the order that the revision needs.
type manifest struct {
	Entry         string   `json:"entry"`
	Files         []string `json:"files"`
	SchemaVersion int      `json:"schema_version"`
}

func (b *Bundle) readAssets(f *Frontend, manifestName string) error {
	files, err := b.files()
	if err != nil {
		return err
	}
	defer files.close()
	text, err := files.readText(manifestName, maxManifestBytes, assetFaults)
	if err != nil {
		return err
	}
	m, err := parseManifest(text, manifestName)
	if err != nil {
		return err
	}
	if b.viaSymlink {
		return problem(msgAssetRoot, b.folder, "give the path of the folder that it points to")
	}

	f.Transport, f.Entry, f.Files = Assets, m.Entry, make(map[string]Asset, len(m.Files))
	total := 0
	for _, name := range m.Files {
		data, err := files.read(name, maxAssetBytes, assetFaults)
		if err != nil {
			return err
		}
		if total += len(data); total > maxAllAssetBytes {
			return problem(msgAssetSize, name, "with it the files pass %s together; list fewer or smaller ones", byteSize(maxAllAssetBytes))
		}
		f.Files[name] = Asset{mediaTypes[path.Ext(name)], data}
	}
	f.Revision = m.revision(f.Files)
	return nil
}

func parseManifest(text []byte, file string) (*manifest, error) {
	members, err := manifestMembers(text, file)
	if err != nil {
		return nil, err
	}
	m := &manifest{SchemaVersion: 1}
	if err := decode(members["files"], &m.Files, msgManifestPaths, file, "files"); err != nil {
		return nil, err
	}
	if len(m.Files) == 0 || len(m.Files) > maxAssets {
		return nil, problem(msgManifestPaths, placeIn(file, "files"), "it lists %d; list from 1 to %d", len(m.Files), maxAssets)
	}
	at := func(i int) string { return placeIn(file, fmt.Sprintf("files[%d]", i)) }
	for i, name := range m.Files {
		if !validAssetPath(name) {
			return nil, problem(msgManifestPaths, at(i), "%.120q: %s", name, assetPathRule)
		}
		if slices.Contains(m.Files[:i], name) {
			return nil, problem(msgManifestPaths, at(i), "%q is listed twice; keep one", name)
		}
	}
	if err := decode(members["entry"], &m.Entry, msgManifestEntry, file, "entry"); err != nil {
		return nil, err
	}
	if !slices.Contains(m.Files, m.Entry) || mediaTypes[path.Ext(m.Entry)] != "text/javascript" {
		return nil, problem(msgManifestEntry, placeIn(file, "entry"), `%.120q must be in "files" and end in .js or .mjs`, m.Entry)
	}
	for i, name := range m.Files {
		if mediaTypes[path.Ext(name)] == "" {
			return nil, problem(msgAssetType, at(i), "%q must end in one of %s", name, strings.Join(slices.Sorted(maps.Keys(mediaTypes)), " "))
		}
	}
	return m, nil
}

// manifestMembers requires exactly the three keys, once each, and version 1.
func manifestMembers(text []byte, file string) (map[string]jsontext.Value, error) {
	if err := checkSyntax(text, msgManifest, file); err != nil {
		return nil, err
	}
	var members map[string]jsontext.Value
	peek(text, &members)
	keys := []string{"schema_version", "entry", "files"}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(keys, key) {
			return nil, problem(msgManifest, file, "unknown key %.80q; the keys are %s", key, strings.Join(keys, ", "))
		}
	}
	for _, key := range keys {
		if members[key] == nil {
			return nil, problem(msgManifest, file, "add the key %q", key)
		}
	}
	if version := string(members["schema_version"]); version != "1" {
		return nil, problem(msgManifest, placeIn(file, "schema_version"), "write 1, not %.40s", version)
	}
	if err := json.Unmarshal(text, new(jsontext.Value)); err != nil {
		return nil, syntaxProblem(err, text, msgManifestKey, file)
	}
	return members, nil
}

// revision is DeerFlow's: the manifest as compact JSON with sorted keys, then for
// each path in order the path, a zero byte and the file's own hash.
func (m *manifest) revision(files map[string]Asset) string {
	hash := sha256.New()
	compact, _ := json.Marshal(m) // strings and a number
	hash.Write(compact)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sum := sha256.Sum256(files[name].Data)
		hash.Write(slices.Concat([]byte(name), []byte{0}, sum[:]))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

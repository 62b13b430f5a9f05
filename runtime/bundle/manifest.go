package bundle

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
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

// assets reads the manifest and its files. One that is listed and cannot be read
// is in f.Files with no data, so that later checks do not take it for unlisted.
func (d *declarer) assets(f *Frontend, manifestName string) {
	files, err := d.bundle.assetFiles(f.Root)
	if err != nil {
		d.add(unreadable(assetFaults, manifestName, err))
		return
	}
	defer files.close()
	manifestName = path.Join(f.Root, manifestName)
	text, p := files.readText(manifestName, maxManifestBytes, assetFaults)
	if p != nil {
		d.add(p)
		return
	}
	m := d.manifest(text, inFile(manifestName))
	d.findLines(manifestName, text)
	if d.bundle.viaSymlink && f.Root == "" {
		d.report(ruleAssetRoot, outside(d.bundle.folder), "give the path of the folder that it points to")
	}

	f.Transport, f.Entry, f.Files = Assets, m.Entry, make(map[string]Asset, len(m.Files))
	total := 0
	for _, name := range m.Files {
		var data []byte
		if total <= maxAllAssetBytes {
			data, p = files.read(path.Join(f.Root, name), maxAssetBytes, assetFaults)
			total += len(data)
			if p != nil {
				d.add(blameListing(p, text, manifestName, name))
			} else if total > maxAllAssetBytes {
				d.report(ruleAssetSize, inFile(name), "with it the files pass %s together; list fewer or smaller ones", byteSize(maxAllAssetBytes))
			}
		}
		f.Files[name] = Asset{MediaType: mediaTypes[path.Ext(name)], Data: data}
	}
	f.Revision = m.revision(f.Files)
	if f.Root == "" {
		d.out.Paths = slices.Concat(d.out.Paths, m.Files, []string{manifestName})
	}
}

// assetFiles gives the files among which a frontend with that root has its assets.
func (b *Bundle) assetFiles(root string) (*tree, error) {
	if root == "" {
		return b.files()
	}
	return newTree(b.source.Files.fs(), nil), nil
}

// blameListing moves the problem of a file that does not exist to the line that lists it.
func blameListing(p *fault, text []byte, manifestName, name string) *fault {
	if errors.Is(p, fs.ErrNotExist) {
		var listed manifest
		peek(text, &listed)
		p.File, p.Line = manifestName, place{key: "files"}.item(slices.Index(listed.Files, name)).lineIn(text)
	}
	return p
}

// manifest checks a manifest's text. The result lists each well-formed path once.
func (c *checker) manifest(text []byte, file place) *manifest {
	m := &manifest{SchemaVersion: 1}
	if !c.isObject(text, ruleManifest, file) {
		return m
	}
	var members map[string]jsontext.Value
	peek(text, &members)
	c.manifestKeys(members, file)
	c.hasUniqueKeys(text, ruleManifestKey, file)

	var listed []string
	at := file.at("files")
	if members["files"] == nil || !c.decode(members["files"], &listed, ruleManifestPaths, at) {
		return m
	}
	if len(listed) == 0 || len(listed) > maxAssets {
		c.report(ruleManifestPaths, at, "it lists %d; list from 1 to %d", len(listed), maxAssets)
		return m
	}
	for i, name := range listed {
		if !validAssetPath(name) {
			c.report(ruleManifestPaths, at.item(i), "%.120q: %s", name, assetPathRule)
		} else if slices.Contains(m.Files, name) {
			c.report(ruleManifestPaths, at.item(i), "%q is listed twice; keep one", name)
		} else {
			m.Files = append(m.Files, name)
		}
	}
	c.decode(members["entry"], &m.Entry, ruleManifestEntry, file.at("entry"))
	if members["entry"] != nil && (!slices.Contains(listed, m.Entry) || mediaTypes[path.Ext(m.Entry)] != "text/javascript") {
		c.report(ruleManifestEntry, file.at("entry"), `%.120q must be in "files" and end in .js or .mjs`, m.Entry)
	}
	for i, name := range listed {
		if mediaTypes[path.Ext(name)] == "" {
			c.report(ruleAssetType, at.item(i), "%q must end in one of %s", name, strings.Join(slices.Sorted(maps.Keys(mediaTypes)), " "))
		}
	}
	return m
}

// manifestKeys requires exactly the three keys, and version 1.
func (c *checker) manifestKeys(members map[string]jsontext.Value, file place) {
	keys := []string{"schema_version", "entry", "files"}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(keys, key) {
			c.report(ruleManifest, file.withMember(key), "unknown key %.80q; the keys are %s", key, strings.Join(keys, ", "))
		}
	}
	for _, key := range keys {
		if members[key] == nil {
			c.report(ruleManifest, file.withMember(key), "add the key %q", key)
		}
	}
	if version := members["schema_version"]; version != nil && string(version) != "1" {
		c.report(ruleManifest, file.at("schema_version"), "write 1, not %.40s", version)
	}
}

// revision is DeerFlow's: the manifest as compact JSON with sorted keys, then for
// each path in order the path, a zero byte and the file's own hash.
func (m *manifest) revision(files map[string]Asset) string {
	hash := sha256.New()
	compact, _ := json.Marshal(m) // Strings and a number always encode.
	hash.Write(compact)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sum := sha256.Sum256(files[name].Data)
		hash.Write(slices.Concat([]byte(name), []byte{0}, sum[:]))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

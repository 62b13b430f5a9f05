package config

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// ErrNoRecord means that no plugin of the file has a name.
var ErrNoRecord = errors.New("no plugin named")

// PluginFile is a configuration file as the commands that edit its plugins see
// it. They need not run with the server's variables, and must be able to remove
// a record that is wrong, so neither stops it from being read.
type PluginFile struct {
	Path string
	// Dir is the file's absolute folder.
	Dir         string
	Records     []Record
	TrustedKeys []ed25519.PublicKey

	env  yamlfile.Environment
	read []byte
}

// Record is one item of plugins:, whether or not it is loaded.
type Record struct {
	runtime.Source
	// Index is its place in the list, and Line its place in the file.
	Index, Line int
	Enabled     bool
	// Python is set for a record of DeerFlow's, which names no bundle. It says how to build one.
	Python string
	// Origin is its source:, which only an installed plugin has.
	Origin string
	// Unset lists its variables that have no value here. Each reads as its own name.
	Unset []string
	// Err is what is wrong with it. The server would refuse the file, if it is Enabled.
	Err error
}

// OpenPluginFile reads a configuration file, which need not exist yet.
func OpenPluginFile(path string) (*PluginFile, error) {
	f := &PluginFile{Path: cmp.Or(path, DefaultFile)}
	var err error
	f.read, err = readLocked(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, f.startEmpty()
	} else if err != nil {
		return nil, fmt.Errorf("configuration: %w", err)
	}
	l, root, err := openPlugins(f.Path)
	if err != nil {
		return nil, err
	}
	if err := l.trustedKeys(root); err != nil {
		return nil, err
	}
	f.Dir, f.env, f.TrustedKeys = l.Dir, l.env, l.TrustedKeys
	for i, item := range root.Get("plugins").Items() {
		record := l.lenientRecord(item)
		record.Index, record.TrustedKeys = i, f.TrustedKeys
		f.Records = append(f.Records, record)
	}
	return f, nil
}

func (f *PluginFile) startEmpty() (err error) {
	if f.Dir, err = filepath.Abs(filepath.Dir(f.Path)); err != nil {
		return err
	}
	f.env, err = yamlfile.ReadEnvironment(filepath.Dir(f.Path))
	return err
}

func readLocked(path string) ([]byte, error) {
	file, err := lockedfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 4*yamlfile.MaxSize)) // more than is accepted, even as UTF-16
}

func (l loader) lenientRecord(item *yamlfile.Node) Record {
	unset := map[string]string{}
	findUnset(l.env, item, unset)
	names := slices.Sorted(maps.Keys(unset))
	l.env = l.env.With(unset)

	record, err := l.recordHead(item)
	if err == nil && record.Python == "" {
		err = l.recordBody(item, &record)
	}
	record.Unset, record.Err = names, err
	return record
}

func findUnset(e yamlfile.Environment, n *yamlfile.Node, unset map[string]string) {
	if name, isVariable := strings.CutPrefix(n.Text, "$"); isVariable && yamlfile.IsVariableName(name) {
		if _, isSet := e.Lookup(name); !isSet {
			unset[name] = name
		}
	}
	for _, child := range n.Children {
		findUnset(e, child, unset)
	}
}

// Variable gives a variable of the environment or of the .env beside the file.
func (f *PluginFile) Variable(name string) (value string, isSet bool, err error) {
	if !yamlfile.IsVariableName(name) {
		return "", false, errors.New("a variable's name has only letters, digits and _, and doesn't begin with a digit")
	}
	value, isSet = f.env.Lookup(name)
	return value, isSet, nil
}

// edit rewrites the file in place, so that it keeps its owner, mode and links,
// and in the encoding that it has. It fails if the file has changed since it was read.
func (f *PluginFile) edit(change func(text string) (string, error)) error {
	err := lockedfile.Transform(f.Path, func(old []byte) ([]byte, error) {
		if !bytes.Equal(old, f.read) {
			return nil, errors.New("it changed while this command ran; run the command again")
		}
		codec := encodingOf(old)
		text, err := codec.NewDecoder().String(string(old))
		if err == nil {
			text, err = change(text)
		}
		if err != nil {
			return nil, err
		}
		return codec.NewEncoder().Bytes([]byte(text))
	})
	if err != nil {
		return fmt.Errorf("editing %s: %w", f.Path, err)
	}
	return nil
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return encoding.Nop
}

// Find gives the record with that name or, if none has it, that pinned namespace.
func (f *PluginFile) Find(name string) (Record, error) {
	found := slices.DeleteFunc(slices.Clone(f.Records), func(r Record) bool { return r.Name != name })
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(f.Records), func(r Record) bool { return r.Namespace == "" || r.Namespace != name })
	}
	switch len(found) {
	case 0:
		return Record{}, fmt.Errorf("%s has %w %q; `deerflow plugin list` shows the names", f.Path, ErrNoRecord, name)
	case 1:
		return found[0], nil
	}
	return Record{}, fmt.Errorf("%s: %q could be the plugin on line %d or the one on line %d; give each its own name", f.Path, name, found[0].Line, found[1].Line)
}

package extensions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

func (f *File) read() (*document, error) {
	doc := &document{}
	data, err := readText(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if doc.blank = len(bytes.TrimSpace(data)) == 0; !doc.blank {
		// This refuses repeated keys and other encodings, which Unmarshal takes and an edit would destroy.
		var shape struct {
			Servers map[string]object `json:"mcpServers"`
		}
		_, strict := jsontext.NewDecoder(bytes.NewReader(data)).ReadValue()
		if err := cmp.Or(json.Unmarshal(data, &shape), json.Unmarshal(data, &doc.typed), json.Unmarshal(data, &doc.raw), strict); err != nil {
			return nil, f.locate(data, err)
		}
	}
	if doc.raw == nil {
		doc.raw = object{}
	}
	if err := doc.checkSpelling(); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return doc, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than 1 MiB", path)
	}
	return data, err
}

// locate adds the file and the line to a decoding error.
func (f *File) locate(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf(`%s:%d: %w; the file must be UTF-8 JSON, with no comments or trailing commas, and \\ for a backslash`, f.path, line(syntax.Offset), err)
	}
	if strict, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s:%d: %w; the file must be UTF-8, with each key once", f.path, line(strict.ByteOffset), strict.Err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s:%d: %w", f.path, line(mismatch.Offset), mistyped(err))
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// mistyped words an error about a value's type for someone who has never seen our Go types.
func mistyped(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "text in quotes", reflect.Bool: "true or false", reflect.Float64: "a number", reflect.Slice: "a list in [ ]",
	}[mismatch.Type.Kind()]
	return fmt.Errorf("unexpected %s in %q; expected %s", mismatch.Value, strings.TrimPrefix(mismatch.Field, "Server."), cmp.Or(wanted, "an object in { }"))
}

// isMisspeltSwitch reports whether a member of an entry was meant to switch it. "disabled" is other hosts' word.
func isMisspeltSwitch(key string, value json.RawMessage) bool {
	return key != "enabled" && spelling.Closest(key, "enabled") != "" && key != "disabled" || key == "disabled" && string(value) != "false"
}

// checkSpelling refuses the slips that would drop a whole section, or leave on what was meant
// to be off. Other keys may be DeerFlow's. "servers" is that of other hosts.
func (d *document) checkSpelling() error {
	for _, key := range slices.Sorted(maps.Keys(d.raw)) {
		meant := spelling.Closest(key, "mcpServers", "skills")
		if key == "servers" {
			meant = "mcpServers"
		}
		if meant == "" {
			continue
		}
		if meant != key {
			return fmt.Errorf("unknown key %q; did you mean %q?", key, meant)
		}
		entries, err := d.section(key)
		if err != nil {
			return err
		}
		for name, entry := range entries {
			for member, value := range entry {
				// A skill has no other setting, so a lone true or false was meant as its switch.
				misnamed := entry["enabled"] == nil && (string(value) == "true" || string(value) == "false")
				if key == "skills" && (misnamed || isMisspeltSwitch(member, value)) {
					return fmt.Errorf(`%s.%s: unknown key %q; write "enabled": true or false`, key, name, member)
				}
			}
		}
	}
	return nil
}

package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/deerflow-wasm/deerflow/internal/config/yamledit"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// Change is one edit to a plugin's record.
type Change struct {
	// Keys lead from the record to the value.
	Keys []string
	// Value is of the types that yamledit takes.
	Value any
	// Append adds Value to the list there. Otherwise it replaces what is there.
	Append bool
}

// Setting is the change that puts value at keys.
func Setting(value any, keys ...string) Change { return Change{Keys: keys, Value: value} }

// Add puts a new record with that name at the end of the list, and makes the changes to it.
func (f *PluginFile) Add(name string, changes ...Change) error {
	return f.edit(func(text string) (string, error) {
		text, err := yamledit.Append(text, yaml.MapSlice{{Key: "name", Value: name}}, "plugins")
		if err != nil {
			return "", editFailure("plugins", err, "write it as a plain list")
		}
		return apply(text, len(f.Records), changes)
	})
}

// Change makes all of the changes to a record, or none.
func (f *PluginFile) Change(r Record, changes ...Change) error {
	return f.edit(func(text string) (string, error) { return apply(text, r.Index, changes) })
}

// Remove deletes a record.
func (f *PluginFile) Remove(r Record) error {
	return f.edit(func(text string) (string, error) {
		text, err := yamledit.Remove(text, r.Index, "plugins")
		if err != nil {
			return "", editFailure(fmt.Sprint("the record on line ", r.Line), err, "remove it by hand")
		}
		return text, nil
	})
}

func apply(text string, index int, changes []Change) (_ string, err error) {
	for _, change := range changes {
		path, edit, place := []any{"plugins", index}, yamledit.Set, fmt.Sprintf("plugins[%d]", index)
		for _, key := range change.Keys {
			path, place = append(path, key), place+"."+key
		}
		if change.Append {
			edit = yamledit.Append
		}
		if text, err = edit(text, change.Value, path...); err != nil {
			return "", editFailure(place, err, "write that record out in full")
		}
	}
	return text, nil
}

func editFailure(place string, err error, fix string) error {
	if !errors.Is(err, yamledit.ErrLayout) {
		return err
	}
	return fmt.Errorf("%s: %w; %s", place, err, fix)
}

// ReadPluginChanges gives the changes that copy a file which ReadPlugin accepts into a
// record, with its variables unexpanded. Its grant replaces the record's whole.
func ReadPluginChanges(path string) (changes []Change, hasGrant bool, err error) {
	root, _, err := open(path)
	if err != nil {
		return nil, false, err
	}
	for _, section := range []string{"config", "limits"} {
		for _, child := range root.Get(section).Children {
			changes = append(changes, Setting(editable(child.Literal()), section, child.Key))
		}
	}
	if grant := root.Get("grant"); grant.Kind == yamlfile.Mapping {
		return append(changes, Setting(editable(grant.Literal()), "grant")), true, nil
	}
	return changes, false, nil
}

// editable gives a literal in the types that yamledit takes.
func editable(literal any) any {
	switch literal := literal.(type) {
	case map[string]any:
		members := yaml.MapSlice{}
		for _, key := range slices.Sorted(maps.Keys(literal)) {
			members = append(members, yaml.MapItem{Key: key, Value: editable(literal[key])})
		}
		return members
	case []any:
		for i, item := range literal {
			literal[i] = editable(item)
		}
	}
	return literal
}

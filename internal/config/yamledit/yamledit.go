// Package yamledit changes a value in a YAML document, and leaves every other
// byte as it is: comments, quotes, indentation and line ends.
//
// A path is the keys (strings) and indexes (ints) that lead to a value. A value
// is nil, a bool, an int64, a float64, a string, a []any or a yaml.MapSlice of them.
//
// The library's own printer respaces a document and moves its comments, so edits
// are made to the text. Each is then checked by reading the text again, and one
// that would mean anything else, as when an alias shares the value, is refused.
package yamledit

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goccy/go-yaml"
)

// ErrLayout means that the document is written in a way that the edit can't keep.
var ErrLayout = errors.New("the way this part is written, such as with an anchor or a merge, allows no safe edit")

var errLineEnds = errors.New("its lines end in a carriage return alone; save it with LF or CRLF line ends")

// Set gives text with value at path. It adds the keys that are missing.
func Set(text string, value any, path ...any) (string, error) {
	return edit(text, path, func(any) any { return plain(value) }, func(d *document, at place) string {
		return d.put(at, value)
	})
}

// Append gives text with value at the end of the list at path. Where there is a
// lone value, it becomes the list's first.
func Append(text string, value any, path ...any) (string, error) {
	return edit(text, path, func(old any) any { return append(slices.Clone(asList(old)), plain(value)) }, func(d *document, at place) string {
		return d.appendItem(at, value)
	})
}

// Remove gives text without an item of the list at path, or the comments inside that item.
func Remove(text string, index int, path ...any) (string, error) {
	without := func(old any) any {
		list := slices.Clone(asList(old))
		if index < len(list) {
			list = slices.Delete(list, index, index+1)
		}
		return list
	}
	return edit(text, path, without, func(d *document, at place) string { return d.removeItem(at, index) })
}

// edit makes one change twice, to the text and to its meaning, and requires the two to agree.
func edit(text string, path []any, meaning func(any) any, rewrite func(*document, place) string) (string, error) {
	d, err := read(text)
	if err != nil {
		return "", err
	}
	edited := rewrite(d, d.find(path))
	after, err := read(edited)
	if err != nil || !same(changed(d.value, path, meaning), after.value) {
		return "", ErrLayout
	}
	return edited, nil
}

// changed copies what it changes, since aliases share their values.
func changed(value any, path []any, change func(any) any) any {
	if len(path) == 0 {
		return change(value)
	}
	if i, isIndex := path[0].(int); isIndex {
		list, isList := value.([]any)
		if !isList || i >= len(list) { // a lone value stands for a list of one
			return changed(value, path[1:], change)
		}
		list = slices.Clone(list)
		list[i] = changed(list[i], path[1:], change)
		return list
	}
	old, _ := value.(map[string]any)
	members, key := map[string]any{}, path[0].(string)
	maps.Copy(members, old)
	members[key] = changed(old[key], path[1:], change)
	return members
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

// plain gives a value the types that reading it would.
func plain(value any) any {
	switch value := value.(type) {
	case yaml.MapSlice:
		members := map[string]any{}
		for _, member := range value {
			members[member.Key.(string)] = plain(member.Value)
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = plain(item)
		}
		return items
	case int64:
		if value >= 0 {
			return uint64(value)
		}
	}
	return value
}

// same takes a list with no items left for a null.
func same(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		members, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, members, same)
	case []any:
		items, ok := b.([]any)
		return (ok || b == nil) && slices.EqualFunc(a, items, same)
	}
	return fmt.Sprintf("%T %#[1]v", a) == fmt.Sprintf("%T %#[1]v", b) // NaN too
}

package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
)

// change is an Update as it is stored. Everything in it is settled, so replaying it
// gives the same state in a program that knows none of the custom fields' reducers.
type change struct {
	storedUpdate
	// Fresh says that every message is new, so that none need be looked up.
	Fresh   bool     `json:"fresh,omitempty"`
	Splices []splice `json:"splices,omitempty"`
}

// storedUpdate drops Update's JSON methods, leaving its field tags in charge.
type storedUpdate Update

// settle checks u, gives its messages IDs, and runs its reducers against s.
func settle(s State, u Update) (change, error) {
	c := change{storedUpdate: storedUpdate(u), Fresh: len(u.Remove) == 0}
	c.Messages = slices.Clone(u.Messages)
	for i := range c.Messages {
		m := &c.Messages[i]
		if roleSpellings[string(m.Role)] != m.Role || m.Role == "" {
			return change{}, fmt.Errorf("%w: a message's role is %q", ErrInvalidInput, m.Role)
		}
		if m.ID == "" {
			m.ID = uuid.NewString()
		} else {
			c.Fresh = false
		}
		m.ToolCalls = slices.Clone(m.ToolCalls)
		for j, call := range m.ToolCalls {
			m.ToolCalls[j] = call.wellFormed()
		}
	}
	fields := s.fields
	for _, field := range u.Fields {
		edit, err := field.settle(fields[field.name])
		if err != nil {
			return change{}, fmt.Errorf("%w: field %q: %w", ErrInvalidInput, field.name, err)
		}
		c.Splices = append(c.Splices, edit)
		fields = withSplice(fields, edit)
		if len(fields) > maxFields {
			return change{}, errTooManyFields
		}
	}
	return c, nil
}

// applyValues returns s with all of c but its messages applied, which are a builder's work.
// It never writes to anything that s can reach.
func (c *change) applyValues(s State) State {
	s.Artifacts = mergeArtifacts(s.Artifacts, c.Artifacts)
	s.ViewedImages = mergeViewedImages(s.ViewedImages, c.ViewedImages)
	s.Todos, s.UploadedFiles = replaceList(s.Todos, c.Todos), replaceList(s.UploadedFiles, c.UploadedFiles)
	s.Title = cmp.Or(c.Title, s.Title)
	s.Sandbox, s.ThreadData = cmp.Or(c.Sandbox, s.Sandbox), cmp.Or(c.ThreadData, s.ThreadData)
	for _, edit := range c.Splices {
		s.fields = withSplice(s.fields, edit)
	}
	return s
}

func mergeArtifacts(existing, added []string) []string {
	if len(added) == 0 {
		return existing
	}
	seen := make(map[string]bool, len(existing)+len(added))
	return slices.DeleteFunc(slices.Concat(existing, added), func(path string) bool {
		repeated := seen[path]
		seen[path] = true
		return repeated
	})
}

func mergeViewedImages(existing, added map[string]ViewedImage) map[string]ViewedImage {
	if added == nil {
		return existing
	}
	merged := map[string]ViewedImage{}
	if len(added) > 0 {
		maps.Copy(merged, existing)
		maps.Copy(merged, added)
	}
	return merged
}

func replaceList[T any](existing, replacement []T) []T {
	if replacement == nil {
		return existing
	}
	return slices.Clone(replacement)
}

// splice turns a custom field's old JSON into the new: keep Head bytes from its start
// and Tail bytes from its end, with Text between. So a reducer that appends to a long
// list stores only what it added.
type splice struct {
	Field string `json:"field"`
	Head  int    `json:"head"`
	Tail  int    `json:"tail"`
	Text  []byte `json:"text"`
}

func newSplice(field string, from, to []byte) splice {
	head, tail, common := 0, 0, min(len(from), len(to))
	for head < common && from[head] == to[head] {
		head++
	}
	for head+tail < common && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	return splice{field, head, tail, to[head : len(to)-tail]}
}

func withSplice(fields map[string]json.RawMessage, edit splice) map[string]json.RawMessage {
	old := fields[edit.Field]
	changed := make(map[string]json.RawMessage, len(fields)+1)
	maps.Copy(changed, fields)
	changed[edit.Field] = slices.Concat(old[:edit.Head], edit.Text, old[len(old)-edit.Tail:])
	return changed
}

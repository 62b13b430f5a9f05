package config

import (
	"fmt"
	"slices"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// node is a YAML value with its aliases and merges resolved. It knows where it
// stands, for errors, and whether it was read, for reporting unknown keys.
type node struct {
	kind     kind
	file     string
	line     int
	parent   *node
	key      string // in a parent mapping; "[2]" in a parent list
	text     string // a scalar as written
	value    any    // a scalar as YAML types it
	children []*node

	read  bool     // some setting took this node, or it was dealt with otherwise
	known []string // the keys that were looked for in this mapping
}

// path is the node's place in the file, such as plugins[0].limits.memory.
func (n *node) path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == list || n.parent.parent == nil:
		return n.parent.path() + n.key
	}
	return n.parent.path() + "." + n.key
}

func (n *node) errorf(format string, args ...any) error {
	place := fmt.Sprintf("%s:%d", n.file, n.line)
	if path := n.path(); path != "" {
		place += ": " + path
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// get takes a key's value from a mapping. A key that is absent gives a null at
// the mapping's line, so that an error about it has a place too.
func (n *node) get(key string) *node {
	if n.kind == mapping {
		n.known = append(n.known, key)
		if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
			n.children[i].read = true
			return n.children[i]
		}
	}
	return &node{file: n.file, line: n.line, parent: n, key: key}
}

// items gives a list's items. One item may be written without the list.
func (n *node) items() []*node {
	switch n.kind {
	case null:
		return nil
	case list:
		return n.children
	}
	return []*node{n}
}

// skip leaves the rest of a mapping unread without reporting its keys.
func (n *node) skip() { n.known, n.children = nil, nil }

// unknown gives the keys, at any depth, that no setting took.
func (n *node) unknown() []*node {
	var keys []*node
	for _, child := range n.children {
		if n.known != nil && !child.read {
			keys = append(keys, child)
		} else {
			keys = append(keys, child.unknown()...)
		}
	}
	return keys
}

// Package yamlfile reads the YAML files that people write for us. It bounds their size,
// expands $VARIABLES, remembers which keys were read, and gives every error a file and a line.
package yamlfile

import (
	"fmt"
	"slices"
)

// Kind is the shape of a value.
type Kind int

// The kinds. An absent key is Null.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// Node is a YAML value with its aliases and merges resolved. It knows where it
// stands, for errors, and whether it was read, for reporting unknown keys.
type Node struct {
	Kind     Kind
	File     string
	Line     int
	Parent   *Node
	Key      string // in a parent mapping; "[2]" in a parent list
	Text     string // a scalar as written
	Children []*Node

	value any      // a scalar as YAML types it
	read  bool     // some setting took this node, or it was dealt with otherwise
	known []string // the keys that were looked for in this mapping
}

// Path is the node's place in the file, such as plugins[0].limits.memory.
func (n *Node) Path() string {
	switch {
	case n.Parent == nil:
		return ""
	case n.Parent.Kind == List || n.Parent.Parent == nil:
		return n.Parent.Path() + n.Key
	}
	return n.Parent.Path() + "." + n.Key
}

// Errorf gives an error that starts with the node's file, line and path.
func (n *Node) Errorf(format string, args ...any) error {
	place := fmt.Sprintf("%s:%d", n.File, n.Line)
	if path := n.Path(); path != "" {
		place += ": " + path
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// Get takes a key's value from a mapping. A key that is absent gives a null at
// the mapping's line, so that an error about it has a place too.
func (n *Node) Get(key string) *Node {
	if n.Kind == Mapping {
		n.known = append(n.known, key)
		if i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Key == key }); i >= 0 {
			n.Children[i].read = true
			return n.Children[i]
		}
	}
	return &Node{File: n.File, Line: n.Line, Parent: n, Key: key}
}

// Items gives a list's items. One item may be written without the list.
func (n *Node) Items() []*Node {
	switch n.Kind {
	case Null:
		return nil
	case List:
		return n.Children
	}
	return []*Node{n}
}

// Skip leaves the rest of a mapping unread without reporting its keys.
func (n *Node) Skip() { n.known, n.Children = nil, nil }

// Literal gives the value in the types that JSON has. $ starts no variable.
func (n *Node) Literal() any {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = child.Literal()
		}
		return items
	case Mapping:
		members := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			members[child.Key] = child.Literal()
		}
		return members
	}
	return n.value
}

package config

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/deerflow-wasm/deerflow/runtime"
)

// Node is a value in another of our YAML files, which gets the configuration's
// limits and its errors with lines. Reading one never fails: [Read] gives the first fault.
type Node struct {
	node *node
	*document
}

type document struct {
	env   environment
	fault error
}

// Read passes the file's top mapping to read. A key that read doesn't get is an
// error, and since it often explains the others, the one that is reported.
func Read(path string, read func(Node)) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	root, err := parse(path, text)
	if err != nil {
		return err
	}
	d := &document{env: environment{file: "the environment"}}
	read(Node{root, d})
	return cmp.Or(refuseUnknown(root), d.fault)
}

func (n Node) keep(err error) { n.fault = cmp.Or(n.fault, err) }

// Failf records a fault at the node.
func (n Node) Failf(format string, args ...any) { n.keep(n.node.errorf(format, args...)) }

// Line is the node's line, or for an absent one its mapping's.
func (n Node) Line() int { return n.node.line }

// Key is the node's key in its mapping.
func (n Node) Key() string { return n.node.key }

// Given reports whether the key is there, even with null.
func (n Node) Given() bool { return slices.Contains(n.node.parent.children, n.node) }

// IsNull reports whether the node is null or absent.
func (n Node) IsNull() bool { return n.node.kind == null }

// IsMapping reports whether the node has keys.
func (n Node) IsMapping() bool { return n.node.kind == mapping }

// Get gives a key's value in a mapping.
func (n Node) Get(key string) Node {
	n.wantMapping()
	return Node{n.node.get(key), n.document}
}

// Members gives the values of a mapping whose keys are free.
func (n Node) Members() []Node {
	n.wantMapping()
	return n.wrap(n.node.children)
}

func (n Node) wantMapping() {
	if !n.IsMapping() && !n.IsNull() {
		n.Failf("expected indented lines of the form key: value")
	}
}

// Items gives a list's items. One item may be written without the list.
func (n Node) Items() []Node { return n.wrap(n.node.items()) }

func (n Node) wrap(nodes []*node) (wrapped []Node) {
	for _, child := range nodes {
		wrapped = append(wrapped, Node{child, n.document})
	}
	return wrapped
}

// Text gives a scalar as it is written: $ starts no variable.
func (n Node) Text() string {
	if n.node.kind != scalar && !n.IsNull() {
		n.Failf("expected text; quote text that starts with { or [")
	}
	return n.node.text
}

// Bind stores a setting in what target points to, as the configuration would.
func (n Node) Bind(target any) { n.keep(n.env.bind(n.node, target)) }

// JSON gives the value as JSON, or nil if it is not given. $ starts no variable.
func (n Node) JSON() json.RawMessage {
	if !n.Given() {
		return nil
	}
	text, err := json.Marshal(n.node.literal())
	if err != nil {
		n.Failf("JSON has no infinity and no NaN; quote them")
	}
	return text
}

func (n *node) literal() any {
	switch n.kind {
	case list:
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = child.literal()
		}
		return items
	case mapping:
		members := make(map[string]any, len(n.children))
		for _, child := range n.children {
			members[child.key] = child.literal()
		}
		return members
	}
	return n.value
}

// Plugin reads a mapping's config, grant and limits. Get its other keys first.
func (n Node) Plugin() runtime.Source {
	source, err := n.env.pluginSettings(n.node)
	n.keep(err)
	return source
}

package yamlfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

// Unknown gives the keys, at any depth, that no setting took.
func (n *Node) Unknown() []*Node {
	var keys []*Node
	for _, child := range n.Children {
		if n.known != nil && !child.read {
			keys = append(keys, child)
		} else {
			keys = append(keys, child.Unknown()...)
		}
	}
	return keys
}

// Meant gives the known key that an unknown one resembles, or "".
func (n *Node) Meant() string { return spelling.Closest(n.Key, n.Parent.known...) }

// Misspelt gives an error for the first unknown key that resembles a known one.
func (n *Node) Misspelt() error {
	for _, key := range n.Unknown() {
		if meant := key.Meant(); meant != "" {
			return key.Errorf("unknown key; did you mean %s?", meant)
		}
	}
	return nil
}

// RefuseUnknown is for sections where a key that had no effect would be unsafe.
func (n *Node) RefuseUnknown() error {
	keys := n.Unknown()
	if len(keys) == 0 {
		return nil
	}
	known := slices.Compact(slices.Sorted(slices.Values(keys[0].Parent.known)))
	return cmp.Or(n.Misspelt(), keys[0].Errorf("unknown key; the keys here are %s", strings.Join(known, ", ")))
}

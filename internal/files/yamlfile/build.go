package yamlfile

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// builder copies an anchor's value to each alias, within the limits.
type builder struct {
	anchors      map[string]*Node
	values, text int
}

func (b *builder) charge(n *Node, depth int) error {
	b.values++
	b.text += len(n.Key) + len(n.Text)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("%s:%d: nested more than %d deep", n.File, n.Line, maxDepth)
	case b.values > maxValues || b.text > maxText:
		return fmt.Errorf("%s:%d: aliases expand to more than %d values or 4 MiB; use fewer of them", n.File, n.Line, maxValues)
	}
	return nil
}

func (n *Node) add(key string, line int) *Node {
	child := &Node{File: n.File, Line: line, Parent: n, Key: key}
	n.Children = append(n.Children, child)
	return child
}

func (b *builder) fill(n *Node, from ast.Node, depth int) error {
	switch from := from.(type) {
	case nil, *ast.NullNode:
	case *ast.AnchorNode:
		err := b.fill(n, from.Value, depth)
		// Known only once it is whole, so no value contains itself.
		b.anchors[from.Name.GetToken().Value] = n
		return err
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if b.anchors[name] == nil {
			return n.Errorf("no anchor of that name comes before this alias; quote text that starts with *")
		}
		return b.copy(n, b.anchors[name], depth)
	case *ast.TagNode:
		if from.Start.Value != string(token.StringTag) {
			return n.Errorf("YAML tags are not supported; quote text that starts with !")
		}
		err := b.fill(n, from.Value, depth)
		n.value = n.Text
		return err
	case *ast.SequenceNode:
		n.Kind = List
		for i, item := range from.Values {
			if err := b.fill(n.add(fmt.Sprintf("[%d]", i), lineOf(item)), item, depth+1); err != nil {
				return err
			}
		}
	case *ast.MappingNode:
		if err := b.fillMapping(n, from, depth); err != nil {
			return err
		}
	case *ast.LiteralNode:
		n.Kind, n.Text, n.value = Scalar, from.Value.Value, from.Value.Value
	case ast.ScalarNode:
		n.Kind, n.Text, n.value = Scalar, from.GetToken().Value, from.GetValue()
	default:
		return n.Errorf("unsupported YAML: %s", strings.ToLower(from.Type().String()))
	}
	return b.charge(n, depth)
}

func (b *builder) fillMapping(n *Node, from *ast.MappingNode, depth int) error {
	n.Kind = Mapping
	merges := &Node{Kind: List, File: n.File, Parent: n, Key: "<<"}
	has := map[string]bool{}
	for _, pair := range from.Values {
		key, parent := pair.Key.GetToken().Value, merges
		switch pair.Key.Type() {
		case ast.MappingKeyType, ast.AnchorType, ast.AliasType, ast.TagType:
			return fmt.Errorf("%s:%d: a key must be plain text", n.File, lineOf(pair.Key))
		}
		// Such a line looks indented, but would leave its section empty.
		if strings.IndexFunc(key, unicode.IsSpace) == 0 {
			return fmt.Errorf("%s:%d: indented with a no-break or wide space; use plain spaces", n.File, lineOf(pair.Key))
		}
		if !pair.Key.IsMergeKey() {
			has[key], parent = true, n
		}
		if err := b.fill(parent.add(key, lineOf(pair.Key)), pair.Value, depth+1); err != nil {
			return err
		}
	}
	for _, merge := range merges.Children {
		for _, source := range merge.Items() {
			if source.Kind != Mapping {
				return n.Errorf("<< merges only mappings")
			}
			for _, child := range source.Children {
				if !has[child.Key] {
					has[child.Key] = true
					if err := b.copy(n.add(child.Key, child.Line), child, depth+1); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (b *builder) copy(n, from *Node, depth int) error {
	n.Kind, n.Text, n.value = from.Kind, from.Text, from.value
	if err := b.charge(n, depth); err != nil {
		return err
	}
	for _, child := range from.Children {
		if err := b.copy(n.add(child.Key, child.Line), child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

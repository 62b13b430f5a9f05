package config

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
	anchors      map[string]*node
	values, text int
}

func (b *builder) charge(n *node, depth int) error {
	b.values++
	b.text += len(n.key) + len(n.text)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("%s:%d: nested more than %d deep", n.file, n.line, maxDepth)
	case b.values > maxValues || b.text > maxText:
		return fmt.Errorf("%s:%d: aliases expand to more than %d values or 4 MiB; use fewer of them", n.file, n.line, maxValues)
	}
	return nil
}

func (n *node) add(key string, line int) *node {
	child := &node{file: n.file, line: line, parent: n, key: key}
	n.children = append(n.children, child)
	return child
}

func (b *builder) fill(n *node, from ast.Node, depth int) error {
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
			return n.errorf("no anchor of that name comes before this alias; quote text that starts with *")
		}
		return b.copy(n, b.anchors[name], depth)
	case *ast.TagNode:
		if from.Start.Value != string(token.StringTag) {
			return n.errorf("YAML tags are not supported; quote text that starts with !")
		}
		err := b.fill(n, from.Value, depth)
		n.value = n.text
		return err
	case *ast.SequenceNode:
		n.kind = list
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
		n.kind, n.text, n.value = scalar, from.Value.Value, from.Value.Value
	case ast.ScalarNode:
		n.kind, n.text, n.value = scalar, from.GetToken().Value, from.GetValue()
	default:
		return n.errorf("unsupported YAML: %s", strings.ToLower(from.Type().String()))
	}
	return b.charge(n, depth)
}

func (b *builder) fillMapping(n *node, from *ast.MappingNode, depth int) error {
	n.kind = mapping
	merges := &node{kind: list, file: n.file, parent: n, key: "<<"}
	has := map[string]bool{}
	for _, pair := range from.Values {
		key, parent := pair.Key.GetToken().Value, merges
		switch pair.Key.Type() {
		case ast.MappingKeyType, ast.AnchorType, ast.AliasType, ast.TagType:
			return fmt.Errorf("%s:%d: a key must be plain text", n.file, lineOf(pair.Key))
		}
		// Such a line looks indented, but would leave its section empty.
		if strings.IndexFunc(key, unicode.IsSpace) == 0 {
			return fmt.Errorf("%s:%d: indented with a no-break or wide space; use plain spaces", n.file, lineOf(pair.Key))
		}
		if !pair.Key.IsMergeKey() {
			has[key], parent = true, n
		}
		if err := b.fill(parent.add(key, lineOf(pair.Key)), pair.Value, depth+1); err != nil {
			return err
		}
	}
	for _, merge := range merges.children {
		for _, source := range merge.items() {
			if source.kind != mapping {
				return n.errorf("<< merges only mappings")
			}
			for _, child := range source.children {
				if !has[child.key] {
					has[child.key] = true
					if err := b.copy(n.add(child.key, child.line), child, depth+1); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (b *builder) copy(n, from *node, depth int) error {
	n.kind, n.text, n.value = from.kind, from.text, from.value
	if err := b.charge(n, depth); err != nil {
		return err
	}
	for _, child := range from.children {
		if err := b.copy(n.add(child.key, child.line), child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

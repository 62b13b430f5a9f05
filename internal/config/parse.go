package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file. The last three count what aliases expand to.
const (
	maxFileSize = 1 << 20
	maxDepth    = 64
	maxValues   = 20_000
	maxText     = 4 << 20
)

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s: larger than 1 MiB", path)
	}
	return string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))), nil
}

// parse turns a YAML document into nodes. Its errors never quote the source,
// which holds secrets.
func parse(file, text string) (*node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkSize(file, tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("%s:%d: not valid YAML: %s; check the indentation (spaces, not tabs) and the quotes",
			file, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: not valid YAML: %w", file, err)
	}
	root := &node{file: file, line: 1}
	b := builder{anchors: map[string]*node{}}
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.kind != null {
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- line", file, lineOf(doc.Body))
		}
		if err := b.fill(root, doc.Body, 0); err != nil {
			return nil, err
		}
	}
	if root.kind != null && root.kind != mapping {
		return nil, root.errorf("expected lines of the form key: value")
	}
	return root, nil
}

// checkSize comes before parsing, whose cost grows with the square of both
// the depth and the number of keys in a mapping.
func checkSize(file string, tokens token.Tokens) error {
	depth, dashes, values := 0, 0, 0
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.MappingValueType, token.SequenceEntryType, token.CollectEntryType:
			values++
		}
		if depth+dashes > maxDepth {
			return fmt.Errorf("%s:%d: nested more than %d deep", file, t.Position.Line, maxDepth)
		}
		if values > maxValues {
			return fmt.Errorf("%s:%d: more than %d values", file, t.Position.Line, maxValues)
		}
	}
	return nil
}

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

package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText gives a file's text, whatever its byte order mark and line ends.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s: larger than 1 MiB", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// Parse turns a YAML document into nodes. Its errors never quote the source,
// which holds secrets.
func Parse(file, text string) (*Node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkSize(file, tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("%s:%d: not valid YAML: %s; check the indentation (plain spaces, no tabs) and the quotes (single ones for a Windows path)",
			file, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: not valid YAML: %w", file, err)
	}
	root := &Node{File: file, Line: 1}
	b := builder{anchors: map[string]*Node{}}
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.Kind != Null {
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- line", file, lineOf(doc.Body))
		}
		if err := b.fill(root, doc.Body, 0); err != nil {
			return nil, err
		}
	}
	if root.Kind != Null && root.Kind != Mapping {
		return nil, root.Errorf("expected lines of the form key: value")
	}
	return root, nil
}

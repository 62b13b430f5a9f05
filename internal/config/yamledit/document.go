package yamledit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const byteOrderMark = "\ufeff"

// document is a text, what it means, and where in it each token lies.
type document struct {
	text  string
	root  ast.Node // nil if there are only comments
	value any
	spans map[*token.Token]span
}

type span struct{ start, end int }

func read(text string) (*document, error) {
	if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
		return nil, errLineEnds
	}
	tokens := lexer.Tokenize(strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n"))
	d := &document{text: text, spans: locate(text, tokens)}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, ErrLayout // the library's errors quote the text, which may hold secrets
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			d.root = doc.Body
		}
	}
	if d.root != nil && yaml.NodeToValue(d.root, &d.value) != nil {
		return nil, ErrLayout
	}
	return d, nil
}

// The lexer's copy of these tokens may differ from the text.
var spellings = map[token.Type]*regexp.Regexp{
	token.CommentType:     regexp.MustCompile(`#[^\r\n]*`),
	token.DoubleQuoteType: regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`),
	token.SingleQuoteType: regexp.MustCompile(`'(?:[^']|'')*'`),
}

// locate finds each token in turn. The lexer's own offsets drift after comments
// and quotes, and are of a text without carriage returns.
func locate(text string, tokens token.Tokens) map[*token.Token]span {
	spans, at := map[*token.Token]span{}, 0
	for _, t := range tokens {
		if spelling := spellings[t.Type]; spelling != nil {
			if found := spelling.FindStringIndex(text[at:]); found != nil {
				spans[t], at = span{at + found[0], at + found[1]}, at+found[1]
			}
			continue
		}
		for word := range strings.FieldsSeq(t.Origin) {
			found := strings.Index(text[at:], word)
			if found < 0 {
				return spans
			}
			s, begun := spans[t]
			if !begun {
				s.start = at + found
			}
			at += found + len(word)
			spans[t] = span{s.start, at}
		}
	}
	return spans
}

// span covers all of a node's tokens. It is empty for a null that isn't written.
func (d *document) span(node ast.Node) span {
	e := &extent{spans: d.spans}
	ast.Walk(e, node)
	return e.span
}

type extent struct {
	spans map[*token.Token]span
	span
}

func (e *extent) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case nil:
		return nil
	case *ast.MappingNode:
		e.include(node.End)
	case *ast.SequenceNode:
		e.include(node.End)
		for _, entry := range node.Entries {
			e.include(entry.Start)
		}
	}
	e.include(node.GetToken())
	return e
}

func (e *extent) include(t *token.Token) {
	if s, written := e.spans[t]; written && e.end == 0 {
		e.span = s
	} else if written {
		e.span = span{min(e.start, s.start), max(e.end, s.end)}
	}
}

// place is as far along a path as the document goes.
type place struct {
	node    ast.Node
	pair    *ast.MappingValueNode // the last that was entered; nil at the root
	inFlow  bool                  // between brackets or braces
	missing []any                 // the rest of the path
}

func (d *document) find(path []any) place {
	at := place{node: d.root, missing: path}
	for {
		for anchor, ok := at.node.(*ast.AnchorNode); ok; anchor, ok = at.node.(*ast.AnchorNode) {
			at.node = anchor.Value
		}
		if len(at.missing) == 0 {
			return at
		}
		index, isIndex := at.missing[0].(int)
		switch node := at.node.(type) {
		case *ast.SequenceNode:
			if !isIndex || index >= len(node.Values) {
				return at
			}
			at.node, at.inFlow = node.Values[index], at.inFlow || node.IsFlowStyle
		case *ast.MappingNode:
			if isIndex { // a lone value stands for a list of one
				break
			}
			i := slices.IndexFunc(node.Values, func(pair *ast.MappingValueNode) bool { return pair.Key.GetToken().Value == at.missing[0] })
			if i < 0 {
				return at
			}
			at.node, at.pair, at.inFlow = node.Values[i].Value, node.Values[i], at.inFlow || node.IsFlowStyle
		default:
			return at
		}
		at.missing = at.missing[1:]
	}
}

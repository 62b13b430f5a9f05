// Package wat assembles the part of WebAssembly's text format that this project's
// test guests use, so that they can be kept as source and run with Go alone.
//
// Instructions are folded, imports come before functions, there is at most one
// table, a block has no parameters, and strings have Go's escapes.
package wat

import (
	"fmt"
	"strconv"
	"strings"
)

// node is an atom, a string, or a list.
type node struct {
	text  string
	items []node // nil unless it is a list
}

// tokenLength measures the space, comment, parenthesis, string or atom at the start of source.
func tokenLength(source string) int {
	ends := " \t\r\n()"
	switch {
	case source[0] <= ' ' || source[0] == '(' || source[0] == ')':
		return 1
	case source[0] == '"':
		return len(must(strconv.QuotedPrefix(source)))
	case strings.HasPrefix(source, ";;"):
		ends = "\n"
	}
	if n := strings.IndexAny(source, ends); n > 0 {
		return n
	}
	return len(source)
}

func parse(source string) node {
	var items []node // of all the lists that are open
	var open []int   // where each of those starts
	for source != "" {
		text := source[:tokenLength(source)]
		source = source[len(text):]
		switch {
		case text[0] <= ' ' || strings.HasPrefix(text, ";;"):
		case text == "(":
			open = append(open, len(items))
		case text == ")":
			start := open[len(open)-1]
			items, open = append(items[:start], node{items: append([]node{}, items[start:]...)}), open[:len(open)-1]
		default:
			items = append(items, node{text: text})
		}
	}
	if len(open) != 0 || len(items) != 1 {
		panic("expected one module, with balanced parentheses")
	}
	return items[0]
}

// cursor walks the items of a list.
type cursor struct{ rest []node }

// enter gives a list's first word and a cursor on what follows it.
func (n node) enter() (string, *cursor) { return n.items[0].text, &cursor{n.items[1:]} }

func (c *cursor) next() node {
	n := c.rest[0]
	c.rest = c.rest[1:]
	return n
}

// atom takes the next item if it is an atom with the prefix.
func (c *cursor) atom(prefix string) (string, bool) {
	if len(c.rest) == 0 || c.rest[0].items != nil || !strings.HasPrefix(c.rest[0].text, prefix) {
		return "", false
	}
	return c.next().text, true
}

// list takes the next item if it is a list that starts with word.
func (c *cursor) list(word string) *cursor {
	if len(c.rest) == 0 || len(c.rest[0].items) == 0 || c.rest[0].items[0].text != word {
		return nil
	}
	_, inside := c.next().enter()
	return inside
}

func (c *cursor) id() string {
	id, _ := c.atom("$")
	return id
}

func (c *cursor) string() []byte { return []byte(must(strconv.Unquote(c.next().text))) }

func number(text string) int64 {
	if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return int64(n)
	}
	return must(strconv.ParseInt(text, 0, 64))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// names numbers the things of one kind.
type names []string

func (n names) index(reference string) int64 {
	if !strings.HasPrefix(reference, "$") {
		return number(reference)
	}
	for i := len(n) - 1; i >= 0; i-- {
		if n[i] == reference {
			return int64(i)
		}
	}
	panic(fmt.Sprint("unknown name ", reference))
}

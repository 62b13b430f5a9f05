package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/wire"
	"github.com/deerflow-wasm/deerflow/internal/excerpt"
)

// maxMatchChars is how much of a matching line is shown.
const maxMatchChars = 300

func grep(in wire.Grep) (string, error) {
	pattern, err := compile(in)
	if err != nil {
		return "", err
	}
	wanted, err := matcher(cmp.Or(in.Glob, "*"))
	if err != nil {
		return "", err
	}
	found, unread := listing{most: cmp.Or(in.MaxResults, 100)}, listing{most: 20}
	err = walk(in.Path, math.MaxInt, func(name, relative string) bool {
		if strings.HasSuffix(name, "/") || !wanted(name, relative) {
			return true
		}
		source, ok := textOf(name)
		if !ok {
			unread.add(name)
			return true
		}
		// A file that is binary, or can't be opened, has no matches.
		_ = eachLine(source, func(number int, line []byte) bool {
			line = bytes.TrimSuffix(line, []byte("\n"))
			return !pattern.Match(line) || found.add(fmt.Sprintf("%s:%d: %s", name, number, around(line, pattern.FindIndex(line)[0])))
		})
		return !found.full
	})
	text := found.text("(no matches)")
	if len(unread.lines) > 0 {
		text += "\n\nThese documents were not searched; give each as the path:\n" + unread.text("")
	}
	return text, err
}

func compile(in wire.Grep) (*regexp.Regexp, error) {
	pattern := in.Pattern
	if in.Literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	if !in.CaseSensitive {
		pattern = "(?i)" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%w; set literal to look for plain text", err)
	}
	return compiled, nil
}

// around gives the part of a line in which a match starts.
func around(line []byte, at int) string {
	text := string(line)
	if len(excerpt.Head(text, maxMatchChars)) == len(text) {
		return text
	}
	shown := excerpt.Tail(text[:at], maxMatchChars/3)
	if len(shown) < at {
		shown = "…" + shown
	}
	rest := excerpt.Head(text[at:], maxMatchChars-maxMatchChars/3)
	if at+len(rest) < len(text) {
		rest += "…"
	}
	return shown + rest
}

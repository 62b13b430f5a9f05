package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/wire"
	"github.com/deerflow-wasm/deerflow/internal/excerpt"
)

const maxReadChars = 50_000

func readFile(in wire.ReadFile) (string, error) {
	name, err := wire.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	if in.EndLine != 0 && in.EndLine < in.StartLine {
		return "", errors.New("end_line comes before start_line")
	}
	source, ok := textOf(name)
	if !ok {
		return "", fmt.Errorf("%s: only a document in %s can be read; copy it there", name, wire.UserData)
	}
	text, cut, err := readLines(source, in.StartLine, in.EndLine)
	if errors.Is(err, errBinary) {
		return "", fmt.Errorf("%w; only text, PDF, docx and xlsx files can be read", err)
	} else if err != nil {
		return "", err
	}
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
		cut += "\n[The file is not UTF-8, so some of it shows as \uFFFD. The user can save it again as UTF-8.]"
	}
	if source != name {
		cut += "\n[This is the document's text. Other tools can use it at " + source + "]"
	}
	return cmp.Or(text, "(empty)") + cut, nil
}

// readLines gives as many whole lines as fit, and a note if there are more.
func readLines(name string, first, last int) (text, cut string, err error) {
	var kept strings.Builder
	room, lines := maxReadChars, 0
	err = eachLine(name, func(number int, line []byte) bool {
		if lines = number; number < first {
			return true
		}
		switch room -= utf8.RuneCount(line); {
		case room >= 0:
			kept.Write(line)
		case kept.Len() == 0:
			kept.WriteString(excerpt.Head(string(line), maxReadChars))
			cut = fmt.Sprintf("\n[Truncated: line %d alone has over %d characters. The next is start_line=%d.]", number, maxReadChars, number+1)
		default:
			cut = fmt.Sprintf("\n[Truncated at the limit of %d characters. Go on with start_line=%d.]", maxReadChars, number)
		}
		return cut == "" && number != last
	})
	if err == nil && first > max(lines, 1) {
		err = fmt.Errorf("start_line is %d, but %s has %d lines", first, name, lines)
	}
	return kept.String(), cut, err
}

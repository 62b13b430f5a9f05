package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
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
	text, cut, err := readLines(source, max(in.StartLine, 1), max(in.StartChar, 1), in.EndLine)
	if errors.Is(err, errBinary) {
		return "", fmt.Errorf("%w; only text and documents can be read. If it is UTF-16 with no byte-order mark, convert a copy with iconv -f UTF-16LE -t UTF-8 in bash", err)
	} else if err != nil {
		return "", err
	}
	if !utf8.ValidString(text) {
		cut += "\n[The file's encoding is not UTF-8, so some of it shows as \uFFFD. " + convertHint + "]"
	}
	if strings.Contains(text, "\x00") {
		cut += "\n[Each \u2400 stands for a NUL byte in the file.]"
	}
	if source != name {
		cut += "\n[This is the document's text. Other tools can use it at " + source + "]"
	}
	return cmp.Or(printable(text), "(empty)") + cut, nil
}

// printable marks the bytes that can't be sent to a model as they are.
func printable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\u2400")
}

// readLines gives as many whole lines as fit, from a character of the first one on, and a note if
// there is more. A line that alone does not fit is given in part.
func readLines(name string, first, char, last int) (text, cut string, err error) {
	file, err := openText(name)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	var kept strings.Builder
	for number, room := 1, maxReadChars; last == 0 || number <= last; number++ {
		limit := 0
		if number >= first {
			limit = (maxReadChars + 1) * utf8.UTFMax
		}
		if number == first {
			if length := file.skip(char - 1); length < char-1 {
				return "", "", fmt.Errorf("start_char is %d, but line %d has %d characters", char, number, length)
			}
		}
		line, _, err := file.next(limit)
		switch room -= utf8.RuneCount(line); {
		case errors.Is(err, io.EOF) && (number < first || number == first && first > 1 && char == 1):
			return "", "", fmt.Errorf("start_line is %d, but %s has %d lines", first, name, number-1)
		case errors.Is(err, io.EOF):
			return kept.String(), "", nil
		case err != nil:
			return "", "", err
		case room >= 0:
			kept.Write(line)
		case number == first:
			return excerpt.Head(string(line), maxReadChars), fmt.Sprintf(
				"\n[Truncated at the limit of %d characters, within a line. Go on with start_line=%d, start_char=%d.]", maxReadChars, number, char+maxReadChars), nil
		default:
			return kept.String(), fmt.Sprintf("\n[Truncated at the limit of %d characters. Go on with start_line=%d.]", maxReadChars, number), nil
		}
	}
	return kept.String(), "", nil
}

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	// maxMatchChars is how much of a matching line is shown.
	maxMatchChars = 300
	// maxLineBytes is how much of one line is searched.
	maxLineBytes = 32 << 20
	// maxNamed is how many files a note lists, and how many matches within one line.
	maxNamed = 20
)

// search is one call of grep. Beside the matches it lists each file in which it may have missed one.
type search struct {
	pattern                             *pattern
	found                               listing
	documents, encoded, tooLong, binary listing
}

func grep(in wire.Grep) (string, error) {
	pattern, err := compile(in)
	if err != nil {
		return "", err
	}
	wanted, err := matcher(cmp.Or(in.Glob, "*"))
	if err != nil {
		return "", err
	}
	files := listing{most: maxNamed, more: "There are more."}
	s := search{pattern, results(cmp.Or(in.MaxResults, 100)), files, files, files, files}
	var failure error
	err = walk(in.Path, math.MaxInt, func(name, relative string) bool {
		if strings.HasSuffix(name, "/") || !wanted(name, relative) {
			return true
		}
		// In a folder, a link that leads nowhere or to another folder has no matches.
		if err := s.file(name); errors.Is(err, errBinary) {
			s.binary.add(name)
		} else if top, _ := wire.Resolve(in.Path); err != nil && name == top {
			failure = err
		}
		return !s.found.full
	})
	return s.text(), cmp.Or(err, failure)
}

func (s *search) file(name string) error {
	source, ok := textOf(name)
	if !ok {
		s.documents.add(name)
		return nil
	}
	file, err := openText(source)
	if err != nil {
		return err
	}
	defer file.Close()
	for number, isUTF8 := 1, true; !s.found.full; number++ {
		line, whole, err := file.next(maxLineBytes)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if !whole {
			s.tooLong.add(fmt.Sprintf("%s:%d", name, number))
		} else if isUTF8 && !utf8.Valid(line) {
			isUTF8 = false
			s.encoded.add(name)
		}
		if shown, ok := s.match(bytes.TrimSuffix(line, []byte("\n"))); ok {
			s.found.add(fmt.Sprintf("%s:%d: %s", name, number, printable(shown)))
		}
	}
	return nil
}

// match shows a line's first match. If read_file can't give the line at once, it also says where the matches are.
func (s *search) match(line []byte) (shown string, ok bool) {
	isLong, most := len(line) > maxReadChars, 1
	if isLong {
		most = maxNamed + 1
	}
	matches := s.pattern.find(line, most)
	if matches == nil {
		return "", false
	} else if !isLong {
		return around(line, matches[0][0]), true
	}
	var places []string
	char, counted := 1, 0
	for _, match := range matches {
		char, counted = char+utf8.RuneCount(line[counted:match[0]]), match[0]
		places = append(places, strconv.Itoa(char))
	}
	if len(places) > maxNamed {
		places[maxNamed] = "and more"
	}
	return fmt.Sprintf("%s [matches at start_char=%s]", around(line, matches[0][0]), strings.Join(places, ", ")), true
}

func (s *search) text() string {
	text := s.found.text("(no matches)")
	note := func(files listing, heading string) {
		if len(files.lines) > 0 {
			text += "\n\n" + heading + "\n" + files.text("")
		}
	}
	note(s.documents, "These documents were not searched; give each as the path:")
	note(s.encoded, "The encoding of these files is not UTF-8, so their text outside ASCII can't match. "+convertHint)
	note(s.tooLong, fmt.Sprintf("Only the first %d MiB of these lines were searched; read_file reaches the rest with start_char:", maxLineBytes>>20))
	if len(s.found.lines) == 0 {
		note(s.binary, "These files are not text, and were not searched:")
	}
	return text
}

// pattern is what grep looks for.
type pattern struct {
	*regexp.Regexp
	// lowered means that the expression is plain text in lower case, to be held against lines in
	// lower case. That is many times faster than an expression which ignores case.
	lowered bool
	buffer  []byte
}

func compile(in wire.Grep) (*pattern, error) {
	expression, p := in.Pattern, new(pattern)
	if in.Literal {
		expression = regexp.QuoteMeta(expression)
	}
	if !in.CaseSensitive {
		hasCase := func(r rune) bool { return r > unicode.MaxASCII && unicode.SimpleFold(r) != r }
		p.lowered = expression == regexp.QuoteMeta(in.Pattern) && !strings.ContainsFunc(expression, hasCase)
		if p.lowered {
			expression = strings.ToLower(expression)
		} else {
			expression = "(?i)" + expression
		}
	}
	var err error
	if p.Regexp, err = regexp.Compile(expression); err != nil {
		return nil, fmt.Errorf("%w; set literal to look for plain text", err)
	}
	return p, nil
}

// find gives where a line's first matches start and end.
func (p *pattern) find(line []byte, most int) [][]int {
	if p.lowered { // only ASCII changes, so every byte keeps its place
		p.buffer = append(p.buffer[:0], line...)
		line = p.buffer
		for i, b := range line {
			if 'A' <= b && b <= 'Z' {
				line[i] += 'a' - 'A'
			}
		}
	}
	return p.FindAllIndex(line, most)
}

// around gives the part of a line in which a match starts.
func around(line []byte, at int) string {
	const reach = (maxMatchChars + 1) * utf8.UTFMax // more than is shown, so that a long line is not copied
	start := max(0, at-reach)
	text := string(line[start:min(len(line), at+reach)])
	at -= start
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

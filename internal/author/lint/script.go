package lint

import (
	"cmp"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// script is JavaScript as esbuild prints it: no comments, one way to write each
// thing, and a statement to a line. esbuild exports no syntax tree, but its source
// map says where each token starts, so a match there is code and not part of a string.
type script struct {
	text   string
	files  []string
	tokens []token // by offset

	constants map[string]string
}

type token struct{ offset, file, line int }

func newScript(code, sourceMap []byte) *script {
	var decoded struct {
		Sources  []string
		Mappings string
	}
	_ = json.Unmarshal(sourceMap, &decoded) // esbuild wrote it
	s := &script{text: string(code), files: decoded.Sources}
	start, file, line := 0, 0, 1
	for row := range strings.SplitSeq(decoded.Mappings, ";") {
		behind := 0 // start is so many UTF-16 units, which columns count, before the next token
		for segment := range strings.SplitSeq(row, ",") {
			if fields := decodeVLQ(segment); len(fields) >= 4 {
				for behind += fields[0]; behind > 0 && start < len(s.text); {
					r, size := utf8.DecodeRuneInString(s.text[start:])
					start, behind = start+size, behind-utf16.RuneLen(r)
				}
				file, line = file+fields[1], line+fields[2]
				s.tokens = append(s.tokens, token{start, file, line})
			}
		}
		start += strings.IndexByte(s.text[start:], '\n') + 1
	}
	return s
}

// decodeVLQ reads a source map's numbers: five bits to a base64 digit, the sign lowest.
func decodeVLQ(segment string) (numbers []int) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	value, shift := 0, 0
	for _, c := range segment {
		digit := strings.IndexRune(digits, c)
		value, shift = value|digit&31<<shift, shift+5
		if digit < 32 {
			numbers = append(numbers, value>>1*(1-value&1*2))
			value, shift = 0, 0
		}
	}
	return numbers
}

// match is a pattern's groups, and the place in the author's files where it begins.
type match struct {
	groups []string
	file   string
	line   int
}

// find gives the matches in text[from:to] that begin at a token.
func (s *script) find(pattern *regexp.Regexp, from, to int) iter.Seq[match] {
	return func(yield func(match) bool) {
		for _, span := range pattern.FindAllStringIndex(s.text[from:to], -1) {
			i, isToken := slices.BinarySearchFunc(s.tokens, from+span[0], func(t token, offset int) int { return cmp.Compare(t.offset, offset) })
			if !isToken {
				continue
			}
			groups := pattern.FindStringSubmatch(s.text[from+span[0] : from+span[1]])
			if !yield(match{groups, s.files[s.tokens[i].file], s.tokens[i].line}) {
				return
			}
		}
	}
}

func (s *script) findAll(pattern *regexp.Regexp) iter.Seq[match] {
	return s.find(pattern, 0, len(s.text))
}

const (
	identifier = `[A-Za-z_$][\w$]*`
	literal    = `"[^"\n]*"|` + "`[^`]*`" + `|\d+`
)

var assignment = regexp.MustCompile(`(` + identifier + `) = (?:(` + literal + `)[;,])?`)

// value gives the literal that an expression is or names, or "" if that is not certain.
func (s *script) value(expression string) string {
	if strings.HasPrefix(expression, "`") && !strings.Contains(expression, "${") { // as some minifiers write every string
		return `"` + strings.Trim(expression, "`") + `"`
	} else if strings.IndexAny(expression, "\"`0123456789") == 0 {
		return expression
	}
	if s.constants == nil {
		s.constants = map[string]string{}
		for m := range s.findAll(assignment) {
			if _, again := s.constants[m.groups[1]]; again {
				m.groups[2] = ""
			}
			if m.groups[2] != "" {
				m.groups[2] = s.value(m.groups[2])
			}
			s.constants[m.groups[1]] = m.groups[2]
		}
	}
	return s.constants[expression]
}

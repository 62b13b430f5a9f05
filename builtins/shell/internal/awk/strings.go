package awk

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
)

func (m *machine) characters(s string) int {
	if m.inBytes {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// substring counts characters, from 1.
func (m *machine) substring(s string, start, length int) string {
	skip := func(s string, n int) int {
		if m.inBytes {
			return max(0, min(n, len(s)))
		}
		for i := range s {
			n--
			if n < 0 {
				return i
			}
		}
		return len(s)
	}
	s = s[skip(s, start-1):]
	if length >= len(s) {
		return s
	}
	return s[:skip(s, length)]
}

func substr(m *machine, v []value) value {
	length := math.MaxInt
	if len(v) == 3 {
		length = v[2].int()
	}
	return text(m.substring(m.text(v[0]), v[1].int(), length))
}

// position turns a byte offset, or -1, into awk's.
func (m *machine) position(s string, offset int) value {
	if offset < 0 {
		return number(0)
	}
	return count(1 + m.characters(s[:offset]))
}

func index(m *machine, v []value) value {
	s := m.folded(m.text(v[0]))
	return m.position(s, strings.Index(s, m.folded(m.text(v[1]))))
}

func split(p *parser, args []node) func() value {
	m, into := p.machine, p.arrayOf(args[1])
	separator := append(args[2:len(args):len(args)], computed(func() value { return *m.fs }))[0]
	var between func() *array
	if len(args) == 4 {
		between = p.arrayOf(args[3])
	}
	return func() value {
		s, re := m.text(args[0].eval()), separator.literal
		if re == nil {
			source := m.text(separator.eval())
			if between == nil {
				return into().fill(m.split(nil, s, source))
			} else if source == " " || source == "" {
				m.Unsupported("split's fourth argument with the separator '%s'", source)
			} else if len(source) == 1 {
				source = regexp.QuoteMeta(source)
			}
			re = func() *posixre.Regexp { return m.regexp(source) }
		}
		var separators []value
		parts := splitAt(nil, s, re(), &separators)
		if between != nil {
			between().fill(separators)
		}
		return into().fill(parts)
	}
}

func match(p *parser, args []node) func() value {
	m, re, start, length := p.machine, p.patternOf(args[1]), p.global("RSTART"), p.global("RLENGTH")
	var groups func() *array
	if len(args) == 3 {
		groups = p.arrayOf(args[2])
	}
	return func() value {
		s := m.text(args[0].eval())
		start.value, length.value = number(0), number(-1)
		if groups != nil {
			groups().fill(nil)
		}
		for _, found := range re().FindAll(s, 1) {
			start.value, length.value = m.position(s, found[0]), count(m.characters(s[found[0]:found[1]]))
			for i := 0; groups != nil && 2*i < len(found); i++ {
				if key, group := strconv.Itoa(i), posixre.Group(s, found, i); found[2*i] >= 0 {
					*groups().at(key) = input(group)
					*groups().at(key + m.subsep.s + "start") = m.position(s, found[2*i])
					*groups().at(key + m.subsep.s + "length") = count(m.characters(group))
				}
			}
		}
		return start.value
	}
}

// substitution makes sub or gsub, which replace at most so many matches.
func substitution(most int) func(*parser, []node) func() value {
	return func(p *parser, args []node) func() value {
		m, re, target := p.machine, p.patternOf(args[0]), append(args[2:], p.wholeRecord())[0]
		if target.locate == nil {
			p.failf("the call before this needs a variable to change")
		}
		return func() value {
			pattern, template, at := re(), m.text(args[1].eval()), target.locate()
			s := m.text(m.load(at))
			matches := pattern.FindAll(s, most)
			if len(matches) > 0 {
				m.store(at, text(replaced(s, matches, template, false)))
			}
			return count(len(matches))
		}
	}
}

func gensub(p *parser, args []node) func() value {
	m, re, subject := p.machine, p.patternOf(args[0]), append(args[3:], p.wholeRecord())[0]
	return func() value {
		template, which, s := m.text(args[1].eval()), args[2].eval(), m.text(subject.eval())
		matches := re().FindAll(s, -1)
		if n := max(1, which.int()); !strings.HasPrefix(strings.ToLower(which.s), "g") {
			matches = matches[min(n-1, len(matches)):min(n, len(matches))]
		}
		return text(replaced(s, matches, template, true))
	}
}

// replaced puts template in the place of each match. In it & is the match and, withGroups, \1 is a group.
func replaced(s string, matches [][]int, template string, withGroups bool) string {
	var out strings.Builder
	done := 0
	for _, match := range matches {
		out.WriteString(s[done:match[0]])
		for i := 0; i < len(template); i++ {
			var next byte
			if template[i] == '\\' && i+1 < len(template) {
				next = template[i+1]
			}
			switch {
			case template[i] == '&':
				out.WriteString(s[match[0]:match[1]])
			case withGroups && '0' <= next && next <= '9':
				out.WriteString(posixre.Group(s, match, int(next-'0')))
				i++
			case next == '&' || next == '\\' && (withGroups || strings.HasPrefix(strings.TrimLeft(template[i:], `\`), "&")):
				out.WriteByte(next)
				i++
			default:
				out.WriteByte(template[i])
			}
		}
		done = match[1]
	}
	return out.String() + s[done:]
}

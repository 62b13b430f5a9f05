package awk

import (
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
)

// maxFields keeps $(2^30)=1 from taking all memory.
const maxFields = 1 << 20

// record is $0. Its fields are found when one is first used, by the rules that held when it was read.
type record struct {
	line                       string
	separator, pattern, widths string // FS, FPAT and FIELDWIDTHS
	fields                     []value
	split                      bool
	// joiner is set if a field has changed since line was made. It is OFS as it was then.
	joiner *string
}

func (m *machine) setRecord(line string) {
	m.record = record{line: line, separator: m.text(*m.fs), pattern: m.fpat.s, widths: m.widths.s, fields: m.record.fields[:0]}
}

func (m *machine) fields() []value {
	r := &m.record
	switch {
	case r.split:
	case r.widths != "":
		r.fields = m.splitByWidths(r.fields, r.line, r.widths)
	case r.pattern != "" && r.line != "":
		for _, match := range m.regexp(r.pattern).FindAll(r.line, -1) {
			r.fields = append(r.fields, input(r.line[match[0]:match[1]]))
		}
	case m.rs.s == "": // Between paragraphs, a newline separates fields too.
		for line := range strings.SplitSeq(r.line, "\n") {
			r.fields = m.split(r.fields, line, r.separator)
		}
	default:
		r.fields = m.split(r.fields, r.line, r.separator)
	}
	r.split = true
	return r.fields
}

// split appends the parts of s, where separator is as FS is.
func (m *machine) split(parts []value, s, separator string) []value {
	switch {
	case s == "":
	case separator == " ":
		for start, i := 0, 0; i <= len(s); i++ {
			if i == len(s) || s[i] == ' ' || s[i] == '\t' || s[i] == '\n' {
				if i > start {
					parts = append(parts, input(s[start:i]))
				}
				start = i + 1
			}
		}
	case len(separator) <= 1:
		for part := range strings.SplitSeq(s, separator) {
			parts = append(parts, input(part))
		}
	default:
		return splitAt(parts, s, m.regexp(separator), nil)
	}
	return parts
}

func (m *machine) splitByWidths(parts []value, s, widths string) []value {
	for width := range strings.FieldsSeq(widths) {
		n, err := strconv.Atoi(strings.Replace(width, "*", strconv.Itoa(len(s)), 1))
		if err != nil || n < 0 {
			m.Unsupported("the width '%s' in FIELDWIDTHS", width)
		} else if s != "" {
			part := m.substring(s, 1, n)
			parts, s = append(parts, input(part)), s[len(part):]
		}
	}
	return parts
}

// splitAt also appends what lies between the parts to separators, unless that is nil.
func splitAt(parts []value, s string, re *posixre.Regexp, separators *[]value) []value {
	if s == "" {
		return parts
	}
	start := 0
	for _, match := range re.FindAll(s, -1) {
		if match[0] < match[1] {
			parts, start = append(parts, input(s[start:match[0]])), match[1]
			if separators != nil {
				*separators = append(*separators, input(s[match[0]:match[1]]))
			}
		}
	}
	return append(parts, input(s[start:]))
}

func (m *machine) field(i int) value {
	switch r := &m.record; {
	case i == fieldCount:
		return count(len(m.fields()))
	case i > 0 && i > len(m.fields()):
		return input("")
	case i > 0:
		return r.fields[i-1]
	case r.joiner != nil:
		texts := make([]string, len(r.fields))
		for i, v := range r.fields {
			texts[i] = m.text(v)
		}
		r.line, r.joiner = strings.Join(texts, *r.joiner), nil
	}
	return input(m.record.line)
}

func (m *machine) setField(i int, v value) {
	if i == 0 {
		m.setRecord(m.text(v))
		return
	}
	fields, length := m.fields(), v.int()
	if i != fieldCount {
		length = max(i, len(fields))
	}
	if length < 0 || length > max(maxFields, len(fields)) {
		m.fatalf("a record can't be given %d fields; the most is %d", length, maxFields)
	}
	for len(fields) < length {
		fields = append(fields, input(""))
	}
	if i != fieldCount {
		fields[i-1] = v
	}
	m.record.fields, m.record.joiner = fields[:length], new(m.text(*m.ofs))
}

// Package awk is POSIX awk, with the additions of GNU's that scripts often use.
// The parser compiles a program to closures as it reads, so there is no tree.
package awk

import (
	"bufio"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// machine is a program and the state of its run.
type machine struct {
	*proc.Proc
	begin, rules, end  []statement
	beginFile, endFile []statement
	functions          map[string]*function
	globals            map[string]*variable

	frame    []variable // the parameters of the function that is running
	depth    int
	returned value

	nr, fnr, fs, fpat, ofs, ors, rs, convfmt, ofmt, subsep, rt, widths, ignoreCase *value

	record  record
	input   *reader // of the main loop
	operand int     // its index in ARGV
	hadFile bool
	readers map[string]*reader
	writers []*writer
	errors  *bufio.Writer
	regexps map[regexpKey]*posixre.Regexp
	random  random
	inBytes bool // whether each byte is a character
}

// Main is the awk command.
func Main(p *proc.Proc) {
	o := p.Options("+F|field-separator= v|assign= f|file=")
	var sources []string
	for _, name := range o.All("f") {
		sources = append(sources, p.ReadFile(name, 2))
	}
	if sources == nil && len(o.Args) == 0 {
		p.Fatalf(2, "usage: awk [-F separator] [-v name=value] 'program' [file ...]")
	} else if sources == nil {
		sources, o.Args = o.Args[:1], o.Args[1:]
	}
	m := newMachine(p, o.Args)
	m.compile(strings.Join(sources, "\n"))
	*m.fs = text(m.unescape(o.Get("F", " ")))
	for _, assignment := range o.All("v") {
		if !m.assign(assignment) {
			p.Fatalf(2, "the argument '%s' to -v is not in the form name=value", assignment)
		}
	}
	defer m.closeAll()
	m.run()
}

func newMachine(p *proc.Proc, operands []string) *machine {
	m := &machine{
		Proc: p, inBytes: p.InBytes(), functions: map[string]*function{}, globals: map[string]*variable{},
		readers: map[string]*reader{}, regexps: map[regexpKey]*posixre.Regexp{},
	}
	set := func(name string, v value) *value {
		m.global(name).value = v
		return &m.global(name).value
	}
	m.nr, m.fnr, m.fpat = set("NR", number(0)), set("FNR", number(0)), set("FPAT", text(""))
	m.fs, m.ofs, m.ors, m.rs = set("FS", text(" ")), set("OFS", text(" ")), set("ORS", text("\n")), set("RS", text("\n"))
	m.convfmt, m.ofmt, m.subsep = set("CONVFMT", text("%.6g")), set("OFMT", text("%.6g")), set("SUBSEP", text("\x1c"))
	m.rt, m.widths, m.ignoreCase = set("RT", text("")), set("FIELDWIDTHS", text("")), set("IGNORECASE", number(0))
	set("RSTART", number(0))
	set("RLENGTH", number(-1))
	set("ARGC", number(float64(1+len(operands))))
	for i, operand := range append([]string{"awk"}, operands...) {
		*m.global("ARGV").table().at(strconv.Itoa(i)) = input(operand)
	}
	for _, pair := range p.Env() {
		name, content, _ := strings.Cut(pair, "=")
		*m.global("ENVIRON").table().at(name) = input(content)
	}
	return m
}

func (m *machine) global(name string) *variable {
	if refused[name] {
		m.Unsupported("%s", name)
	} else if m.globals[name] == nil {
		m.globals[name] = &variable{}
	}
	return m.globals[name]
}

// assign obeys an argument such as n=3, and reports whether it was one.
func (m *machine) assign(argument string) bool {
	name, content, found := strings.Cut(argument, "=")
	found = found && name != "" && nameLength(name) == len(name)
	if found {
		m.global(name).value = input(m.unescape(content))
	}
	return found
}

func (m *machine) run() {
	if m.runAll(m.begin) != exiting && len(m.rules)+len(m.end)+len(m.beginFile)+len(m.endFile) > 0 {
		for line, ok := m.nextRecord(); ok; line, ok = m.nextRecord() {
			m.setRecord(line)
			if m.runAll(m.rules) == exiting {
				break
			}
		}
	}
	m.runAll(m.end)
}

// runAll also catches a next or an exit from within a function.
func (m *machine) runAll(statements []statement) (f flow) {
	defer func() {
		cause := recover()
		if jump, ok := cause.(flow); ok {
			f, m.depth = jump, 0
		} else if cause != nil {
			panic(cause)
		}
	}()
	return sequence(statements)
}

func (m *machine) fatalf(format string, args ...any) { m.Fatalf(2, "fatal: "+format, args...) }

type regexpKey struct {
	source     string
	ignoreCase bool
}

func (m *machine) regexp(source string) *posixre.Regexp {
	key := regexpKey{source, m.ignoreCase.truth()}
	if m.regexps[key] == nil {
		re, err := posixre.Compile(posixre.Options{Syntax: posixre.Awk, IgnoreCase: key.ignoreCase, Bytes: m.inBytes}, source)
		if err != nil {
			m.fatalf("/%s/: %v", source, err)
		}
		if len(m.regexps) > 500 { // They may come from the data.
			clear(m.regexps)
		}
		m.regexps[key] = re
	}
	return m.regexps[key]
}

// unescape reads the inside of a string. Before any other character, a backslash is
// dropped with a warning.
func (m *machine) unescape(source string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(source, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		switch {
		case strings.HasPrefix(after, "\n"):
			source = after[1:]
		case after == "" || strings.Contains(`abfnrtv\x01234567`, after[:1]):
			before, source = cformat.Escape(after)
			out.WriteString(before)
		default:
			if !strings.Contains(`"/`, after[:1]) {
				m.Failf(m.Status, "warning: escape sequence `\\%c' treated as plain `%[1]c'", []rune(after)[0])
			}
			source = after
		}
	}
}

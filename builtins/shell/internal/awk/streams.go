package awk

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// reader is a source of records.
type reader struct {
	*bufio.Reader
	close func() (status int)
	// pending are the records that are left, once a separator of several characters has made us read them all.
	pending []value
	// separators has what came after each of them.
	separators []value
}

// writer is where a redirected print goes.
type writer struct {
	*bufio.Writer
	name  string
	close func() (status int)
}

func closing(c io.Closer) func() int {
	return func() int {
		c.Close()
		return 0
	}
}

func (m *machine) open(name string) (*reader, error) {
	file, err := m.Open(name)
	if err != nil {
		return nil, err
	}
	return &reader{Reader: proc.Buffered(file), close: closing(file)}, nil
}

func (m *machine) read(r *reader) (line string, ok bool) {
	switch separator := m.text(*m.rs); {
	case len(r.pending) > 0:
	case len(separator) == 1:
		line, _ = r.ReadString(separator[0]) // A fault would have exited.
		record := strings.TrimSuffix(line, separator)
		*m.rt = text(line[len(record):])
		return record, line != ""
	case separator == "":
		r.pending = splitAt(nil, strings.TrimLeft(proc.Text(r), "\n"), m.regexp("\n\n+|\n$"), &r.separators)
	default:
		r.pending = splitAt(nil, proc.Text(r), m.regexp(separator), &r.separators)
	}
	if len(r.pending) == 0 {
		return "", false
	}
	line, r.pending, *m.rt = r.pending[0].s, r.pending[1:], text("")
	if len(r.separators) > 0 {
		*m.rt, r.separators = r.separators[0], r.separators[1:]
	}
	return line, line != "" || len(r.pending) > 0
}

// nextRecord reads the main input, which runs through the files in ARGV.
func (m *machine) nextRecord() (string, bool) {
	for ; m.input != nil || m.nextFile(); m.endInput() {
		if m.input == nil { // BEGINFILE has skipped the file.
			continue
		} else if line, ok := m.read(m.input); ok {
			*m.nr, *m.fnr = number(m.nr.number()+1), number(m.fnr.number()+1)
			return line, true
		}
	}
	return "", false
}

func (m *machine) nextFile() bool {
	name := ""
	for name == "" && m.operand+1 < m.global("ARGC").int() {
		m.Check()
		m.operand++
		name = m.text(*m.global("ARGV").table().at(strconv.Itoa(m.operand)))
		if m.assign(name) {
			name = ""
		}
	}
	if name == "" && m.hadFile {
		return false
	}
	name = cmp.Or(name, "-")
	var err error
	if m.input, err = m.open(name); err != nil {
		m.fatalf("cannot open file `%s' for reading: %s", name, proc.Reason(err))
	}
	m.hadFile, *m.fnr, m.global("FILENAME").value, m.global("ARGIND").value = true, number(0), text(name), count(m.operand)
	m.aroundFile(m.beginFile)
	return true
}

// aroundFile runs the rules of BEGINFILE or ENDFILE.
func (m *machine) aroundFile(rules []statement) {
	if m.runAll(rules) == exiting {
		m.runAll(m.end)
		m.Exit(m.Status)
	}
}

func (m *machine) endInput() {
	if m.input != nil {
		m.closeInput()
		m.aroundFile(m.endFile)
	}
}

func (m *machine) closeInput() {
	if m.input != nil {
		m.input.close()
		m.input = nil
	}
}

// shell gives the process for a command line.
func (m *machine) shell(line string, in io.Reader, out io.Writer) *proc.Proc {
	m.flushAll()
	child := m.Child("sh", "-c", "--", line)
	child.Stdin, child.Stdout = in, out
	return child
}

// readFrom gives the status of getline too: 1, 0 at the end, or -1 for a file that can't be opened.
func (m *machine) readFrom(name string, isCommand bool) (line string, status int) {
	r := m.readers[name]
	if r == nil && isCommand {
		var output bytes.Buffer
		status := m.shell(name, nil, &output).Start()
		r = &reader{Reader: bufio.NewReader(&output), close: func() int { return status }}
	} else if r == nil {
		r, _ = m.open(name)
		if r == nil {
			return "", -1
		}
	}
	m.readers[name] = r
	line, ok := m.read(r)
	return line, boolean(ok).int()
}

// writeTo opens a file or a command on its first use. A command runs when it is closed.
func (m *machine) writeTo(name, mode string) *bufio.Writer {
	if i := m.writerIndex(name); i >= 0 {
		return m.writers[i].Writer
	}
	switch {
	case mode == "|":
		var written bytes.Buffer
		command := m.shell(name, &written, m.Stdout)
		m.writers = append(m.writers, &writer{bufio.NewWriter(&written), name, command.Start})
	case name == "/dev/stdout" || name == "-":
		return m.Out()
	case name == "/dev/stderr":
		if m.errors == nil {
			m.errors = bufio.NewWriter(m.Stderr)
		}
		return m.errors
	default:
		file, err := m.Create(name, mode == ">>")
		if err != nil {
			m.fatalf("cannot redirect to `%s': %s", name, proc.Reason(err))
		}
		m.writers = append(m.writers, &writer{bufio.NewWriter(m.Checked(file)), name, closing(file)})
	}
	return m.writers[len(m.writers)-1].Writer
}

func (m *machine) writerIndex(name string) int {
	return slices.IndexFunc(m.writers, func(w *writer) bool { return w.name == name })
}

// flushErrors follows each print, since standard error has no buffer.
func (m *machine) flushErrors() {
	if m.errors != nil {
		m.errors.Flush()
	}
}

func (m *machine) flushAll() {
	m.Flush()
	for _, w := range m.writers {
		w.Flush()
	}
}

func (m *machine) close(name string) (status int) {
	if r := m.readers[name]; r != nil {
		delete(m.readers, name)
		return r.close()
	}
	i := m.writerIndex(name)
	if i < 0 {
		return -1
	}
	w := m.writers[i]
	m.writers = slices.Delete(m.writers, i, i+1)
	defer func() { status = w.close() }()
	w.Flush()
	return 0
}

func (m *machine) closeAll() {
	m.closeInput()
	for name := range m.readers {
		m.close(name)
	}
	for _, w := range m.writers {
		defer m.close(w.name) // even if an earlier one exits
	}
}

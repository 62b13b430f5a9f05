// Package sed is the stream editor, with GNU's additions but for running commands.
package sed

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// Main is the sed command.
func Main(p *proc.Proc) {
	o := p.Options("n|quiet|silent E|r|regexp-extended e|expression= f|file= i|in-place? s|separate z|null-data u|unbuffered")
	sources := o.All("e")
	for _, name := range o.All("f") {
		sources = append(sources, strings.TrimSuffix(p.ReadFile(name, 1), "\n"))
	}
	if sources == nil && len(o.Args) == 0 {
		p.Fatalf(1, "usage: sed [OPTION]... SCRIPT [FILE]...")
	} else if sources == nil {
		sources, o.Args = o.Args[:1], o.Args[1:]
	}
	e := &editor{Proc: p, quiet: o.Has("n") || strings.HasPrefix(sources[0]+"\n", "#n\n"), delimiter: "\n", written: map[string]io.WriteCloser{}}
	if o.Has("z") {
		e.delimiter = "\x00"
	}
	defer e.closeAll()
	e.script = parse(e, strings.Join(sources, "\n"), o.Has("E"))
	switch {
	case o.Has("i") && len(o.Args) == 0:
		p.Fatalf(1, "no input files")
	case o.Has("i", "s"):
		for _, name := range o.Files() {
			if !e.quitting && o.Has("i") {
				e.inPlace(name, o.Get("i", ""))
			} else if !e.quitting {
				e.edit([]string{name}, p.Out())
			}
		}
	default:
		e.edit(o.Files(), p.Out())
	}
}

func (e *editor) inPlace(name, backupSuffix string) {
	if strings.ContainsAny(backupSuffix, "*/") {
		e.Unsupported("a pattern for the backup's name")
	} else if info, err := e.Stat(name); err != nil {
		e.Failf(2, "can't read %s: %s", name, proc.Reason(err))
		return
	} else if !info.Mode().IsRegular() {
		e.Failf(4, "couldn't edit %s: not a regular file", name)
		return
	}
	var edited bytes.Buffer
	out := bufio.NewWriter(&edited)
	e.unended = false
	e.edit([]string{name}, out)
	out.Flush()
	var err error
	if backupSuffix != "" {
		err = e.Replace(name+backupSuffix, []byte(e.ReadFile(name, 4)))
	}
	if err == nil {
		err = e.Replace(name, edited.Bytes())
	}
	if err != nil {
		e.Fatalf(4, "couldn't edit %s: %s", name, proc.Reason(err))
	}
}

// source is the lines of some files, as one stream.
type source struct {
	names  []string
	file   io.ReadCloser
	reader *bufio.Reader
	name   string
}

// more reports whether there is another line, and opens files to find out.
func (e *editor) more() bool {
	for s := &e.source; ; s.names = s.names[1:] {
		if s.file != nil {
			if _, err := s.reader.Peek(1); err == nil {
				return true
			}
			e.closeInput()
		}
		if len(s.names) == 0 {
			return false
		}
		if file, err := e.Open(s.names[0]); err != nil {
			e.Failf(2, "can't read %s: %s", s.names[0], proc.Reason(err))
		} else {
			s.file, s.reader, s.name = file, proc.Buffered(file), s.names[0]
		}
	}
}

// readLine is called only if there is more.
func (e *editor) readLine() (line string) {
	line, _ = e.reader.ReadString(e.delimiter[0]) // A fault would have exited.
	line, e.ended = strings.CutSuffix(line, e.delimiter)
	e.line++
	e.sawInvalid = e.sawInvalid || !utf8.ValidString(line)
	return line
}

func (e *editor) closeInput() {
	if e.file != nil {
		proc.Unread(e.file, e.reader.Buffered())
		e.file.Close()
		e.file = nil
	}
}

func (e *editor) closeAll() {
	e.closeInput()
	for _, file := range e.written {
		file.Close()
	}
}

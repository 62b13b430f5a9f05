package proc

import (
	"bufio"
	"io"
	"iter"
	"os"
	"reflect"
	"strings"
	"syscall"
)

// In is standard input, which is empty if there is none.
func (p *Proc) In() io.Reader {
	if p.Stdin == nil {
		return strings.NewReader("")
	}
	return p.Stdin
}

// Open opens a file for reading, or standard input for "-". A read that fails exits.
func (p *Proc) Open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return input{p, name, io.NopCloser(p.In())}, nil
	}
	opened, err := p.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if file, ok := opened.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.IsDir() {
			file.Close()
			return nil, syscall.EISDIR
		}
	}
	return input{p, name, opened}, nil
}

type input struct {
	p    *Proc
	name string
	io.ReadCloser
}

func (in input) Read(data []byte) (int, error) {
	in.p.Check()
	n, err := in.ReadCloser.Read(data)
	if err != nil && err != io.EOF {
		in.p.Fatalf(1, "%s: %s", in.name, Reason(err))
	}
	return n, err
}

// Inputs opens each file in turn. One that can't be opened is reported by a format,
// which takes its name and the reason, and sets the status.
func (p *Proc) Inputs(names []string, status int, format string) iter.Seq2[string, io.Reader] {
	return func(yield func(string, io.Reader) bool) {
		more := true
		for _, name := range names {
			file, err := p.Open(name)
			if err != nil {
				p.Failf(status, format, name, Reason(err))
				continue
			}
			func() {
				defer file.Close()
				more = yield(name, file)
			}()
			if !more {
				return
			}
		}
	}
}

// Each is Inputs with the usual status and message.
func (p *Proc) Each(names []string) iter.Seq2[string, io.Reader] { return p.Inputs(names, 1, "%s: %s") }

// ReadFile gives all of a file, or exits with a status.
func (p *Proc) ReadFile(name string, status int) string {
	for _, r := range p.Inputs([]string{name}, status, "%s: %s") {
		return Text(r)
	}
	p.Exit(status)
	return ""
}

// Text gives all that is left of a reader from Open.
func Text(r io.Reader) string {
	var text strings.Builder
	_, _ = io.CopyBuffer(&text, r, make([]byte, bufferSize)) // It would have exited.
	return text.String()
}

// InFile gives standard input if it is a file, which the interpreter keeps as the
// one field of a struct of its own.
func (p *Proc) InFile() (file *os.File) {
	if wrapper := reflect.ValueOf(p.Stdin); wrapper.Kind() == reflect.Struct && wrapper.NumField() == 1 && wrapper.Field(0).CanInterface() {
		file, _ = wrapper.Field(0).Interface().(*os.File)
	}
	return file
}

// Unread gives the last n bytes of a reader from Open back to standard input, for
// the next command. From a pipe they are lost.
func Unread(r io.Reader, n int) {
	if in, ok := r.(input); ok && in.name == "-" && in.p.InFile() != nil {
		_, _ = in.p.InFile().Seek(int64(-n), io.SeekCurrent)
	}
}

// Buffered gives r a buffer.
func Buffered(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, bufferSize) }

// Records splits a reader from Open after each delimiter. The last may have none.
func Records(r io.Reader, delimiter byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for buffered := Buffered(r); ; {
			if record, _ := buffered.ReadString(delimiter); record == "" || !yield(record) {
				return
			}
		}
	}
}

// Lines is Records for lines, without their ends.
func Lines(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range Records(r, '\n') {
			if !yield(strings.TrimSuffix(line, "\n")) {
				return
			}
		}
	}
}

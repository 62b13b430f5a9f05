package proc

import (
	"bufio"
	"bytes"
	"encoding/binary"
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

// OpenRegular is Open for what is known to be a regular file, which saves asking.
func (p *Proc) OpenRegular(name string) (io.ReadCloser, error) {
	opened, err := p.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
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
	return func(yield func(string) bool) { Split{Delimiter: delimiter, Keep: true}.Each(r, yield) }
}

// Lines is Records for lines, without their ends.
func Lines(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) { Split{Delimiter: '\n'}.Each(r, yield) }
}

// Split says how to divide an input into records.
type Split struct {
	Delimiter byte
	// Keep leaves the delimiter on each record.
	Keep bool
	// Skip, if set, may pass over a run of whole records.
	Skip func(records string) bool
}

// Each yields the records of a reader from Open. All those of one read are parts of one string, since an
// allocation for each would be most of the time. A reader from Buffered is left just after the last that was taken.
func (s Split) Each(r io.Reader, yield func(string) bool) {
	buffered := Buffered(r)
	for {
		if _, err := buffered.Peek(1); err != nil {
			return
		}
		data, _ := buffered.Peek(buffered.Buffered())
		run := string(data[:bytes.LastIndexByte(data, s.Delimiter)+1])
		peeked := len(run)
		if run == "" {
			run, _ = buffered.ReadString(s.Delimiter)
		}
		if s.Skip != nil && s.Skip(run) {
			run = ""
		}
		more := true
		for more && run != "" {
			record := run
			if end := strings.IndexByte(run, s.Delimiter); end < 0 {
				run = ""
			} else if s.Keep {
				record, run = run[:end+1], run[end+1:]
			} else {
				record, run = run[:end], run[end+1:]
			}
			more = yield(record)
		}
		if _, _ = buffered.Discard(peeked - len(run)); !more {
			return
		}
	}
}

// HasNul reports whether data has a zero byte. It takes four words at a time, where package bytes in a guest takes one byte.
func HasNul(data []byte) bool {
	zeros := func(eight []byte) uint64 {
		word := binary.LittleEndian.Uint64(eight)
		return (word - 0x0101010101010101) &^ word & 0x8080808080808080
	}
	for len(data) >= 32 && zeros(data)|zeros(data[8:])|zeros(data[16:])|zeros(data[24:]) == 0 {
		data = data[32:]
	}
	return bytes.IndexByte(data, 0) >= 0
}

package proc

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// NamedPipe gives a path from which to read what is written, until it is removed.
func (s *System) NamedPipe() (name string, writer io.ReadWriteCloser, remove func()) {
	if s.pipes == nil {
		s.pipes = map[string]io.Reader{}
	}
	for n := 63; name == "" || s.pipes[name] != nil; n++ {
		name = fmt.Sprint("/dev/fd/", n)
	}
	r, w := io.Pipe()
	s.pipes[name] = r
	return name, writingEnd{strings.NewReader(""), w}, func() {
		delete(s.pipes, name)
		r.Close()
	}
}

type writingEnd struct {
	io.Reader
	*io.PipeWriter
}

// fitsInPipe lets a short writer finish although its reader has left, as the
// buffer of a real pipe does. Ours have none.
func (s *System) fitsInPipe(err error, w io.Writer, n int) bool {
	if !errors.Is(err, io.ErrClosedPipe) {
		return false
	} else if s.unread == nil {
		s.unread = map[io.Writer]int{}
	}
	s.unread[w] += n
	return s.unread[w] <= 64<<10
}

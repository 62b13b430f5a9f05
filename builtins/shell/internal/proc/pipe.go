package proc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

// pipeEnd is one end of a named pipe. It closes when all who have opened it have closed it.
type pipeEnd struct {
	io.Reader
	io.Writer
	closer io.Closer
	users  int
}

func (e *pipeEnd) open() io.ReadWriteCloser {
	e.users++
	return &openEnd{e, sync.OnceFunc(func() {
		e.users--
		if e.users == 0 {
			e.closer.Close()
		}
	})}
}

type openEnd struct {
	io.ReadWriter
	close func()
}

func (e *openEnd) Close() error {
	e.close()
	return nil
}

// NamedPipe gives one end of a pipe, and a path by which to open the other until it is removed.
// The path is for reading, unless written is set.
func (s *System) NamedPipe(written bool) (name string, end io.ReadWriteCloser, remove func()) {
	if s.pipes == nil {
		s.pipes = map[string]*pipeEnd{}
	}
	for n := 63; name == "" || s.pipes[name] != nil; n++ {
		name = fmt.Sprint("/dev/fd/", n)
	}
	r, w := io.Pipe()
	named, other := &pipeEnd{Reader: r, Writer: io.Discard, closer: r}, &pipeEnd{Reader: strings.NewReader(""), Writer: w, closer: w}
	if written {
		named, other = other, named
	}
	s.pipes[name] = named
	byName := named.open()
	return name, other.open(), func() {
		delete(s.pipes, name)
		byName.Close()
	}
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

package python

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/tetratelabs/wazero/experimental/sys"
	wazerosys "github.com/tetratelabs/wazero/sys"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// shell has the standard streams and the /dev of the shell that runs the script. Package relay describes the requests.
type shell struct {
	sys.UnimplementedFS
	frame *sandbox.Frame
	open  [256]bool // by descriptor

	// A request costs far more than a line of Python, so writes to one descriptor wait here for the
	// next request or the next Flush. They keep their order, and a command that is stopped loses none.
	unsent   []byte
	unsentTo byte
}

// attachShell gives the frame the shell's streams, and returns its devices.
func attachShell(f *sandbox.Frame) *shell {
	s := &shell{frame: f}
	f.Flush = s.flush
	f.Stdin, f.Stdout, f.Stderr = &stream{shell: s, fd: 0}, &stream{shell: s, fd: 1}, &stream{shell: s, fd: 2}
	return s
}

// flush drops a failure: the shell itself ends a command whose output can't be written.
func (s *shell) flush() {
	if data := s.unsent; len(data) > 0 {
		s.unsent = data[:0]
		_, _ = s.ask(relay.Head{Kind: relay.Write, FD: s.unsentTo}, data)
	}
}

func (s *shell) ask(head relay.Head, data []byte) ([]byte, sys.Errno) {
	s.flush()
	status, reply, err := s.frame.Host("deerflow_relay", head.With(data))
	const noEntry = 44
	switch {
	case err != nil || status != 0 || len(reply) == 0:
		return nil, sys.EIO
	case reply[0] == noEntry:
		return nil, sys.ENOENT
	case reply[0] != 0:
		return nil, sys.EIO
	}
	return reply[1:], 0
}

var deviceStat = wazerosys.Stat_t{Mode: fs.ModeDevice, Nlink: 1}

func (s *shell) Stat(name string) (wazerosys.Stat_t, sys.Errno) {
	_, errno := s.ask(relay.Head{Kind: relay.Stat}, []byte(name))
	return deviceStat, errno
}

func (s *shell) Lstat(name string) (wazerosys.Stat_t, sys.Errno) { return s.Stat(name) }

func (s *shell) OpenFile(name string, _ sys.Oflag, _ fs.FileMode) (sys.File, sys.Errno) {
	if name == "dev/stdin" {
		return &device{stream: s.frame.Stdin.(*stream)}, 0
	}
	for fd := 3; fd < len(s.open); fd++ {
		if s.open[fd] {
			continue
		}
		if _, errno := s.ask(relay.Head{Kind: relay.Open, FD: byte(fd)}, []byte(name)); errno != 0 {
			return nil, errno
		}
		s.open[fd] = true
		return &device{stream: &stream{shell: s, fd: byte(fd)}}, 0
	}
	return nil, sys.EIO
}

// stream is one of the shell's descriptors.
type stream struct {
	shell  *shell
	fd     byte
	unread []byte
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		var errno sys.Errno
		s.unread, errno = s.shell.ask(relay.Head{Kind: relay.Read, FD: s.fd}, nil)
		if errno != 0 {
			return 0, errno
		} else if len(s.unread) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) Write(p []byte) (int, error) {
	to := s.shell
	for piece := range slices.Chunk(p, relay.Chunk) {
		if to.unsentTo != s.fd || len(to.unsent)+len(piece) > relay.Chunk {
			to.flush()
		}
		to.unsent, to.unsentTo = append(to.unsent, piece...), s.fd
	}
	return len(p), nil
}

// device is a stream that was opened by name.
type device struct {
	sys.UnimplementedFile
	stream *stream
}

func (*device) Stat() (wazerosys.Stat_t, sys.Errno) { return deviceStat, 0 }
func (d *device) Read(p []byte) (int, sys.Errno)    { return counted(d.stream.Read(p)) }
func (d *device) Write(p []byte) (int, sys.Errno)   { return counted(d.stream.Write(p)) }

func counted(n int, err error) (int, sys.Errno) {
	if err != nil && !errors.Is(err, io.EOF) {
		return n, sys.EIO
	}
	return n, 0
}

func (d *device) Close() (errno sys.Errno) {
	if s := d.stream; s.shell.open[s.fd] {
		s.shell.open[s.fd] = false
		_, errno = s.shell.ask(relay.Head{Kind: relay.Close, FD: s.fd}, nil)
	}
	return errno
}

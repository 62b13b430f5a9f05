// Package program runs a command that is in another built-in guest, and serves its requests
// for streams and files. Package relay describes the messages.
package program

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
)

// killed is the status of a process that the system has ended.
const killed = 137

// runs counts the programs that have been started. The guest has one thread.
var runs int64

// Command gives the command for a program of a guest. send passes a message to the host.
func Command(guest, name string, send func([]byte) ([]byte, error)) proc.Command {
	return func(p *proc.Proc) {
		runs++
		s := &server{Proc: p, name: name, files: map[byte]io.ReadCloser{0: io.NopCloser(p.In())}, written: map[byte]io.Writer{}}
		head, data := relay.Head{Kind: relay.Start, Number: runs}, []byte(guest)
		defer func() {
			_, _ = send(relay.Head{Kind: relay.Stop, Number: head.Number}.With(nil)) // It fails only if nothing was started.
			for _, file := range s.files {
				file.Close()
			}
		}()
		for ; ; p.Check() {
			message, err := send(head.With(data))
			switch request, content := relay.Cut(message); {
			case err != nil:
				p.Fatalf(killed, "%v", err)
			case request.Kind == relay.Failed:
				p.Fatalf(int(request.Number), "%s", content)
			case request.Kind == relay.Exited:
				p.Exit(int(request.Number))
			case len(message) == 0:
				head.Kind, head.FD, data = relay.Poll, yield(head.FD), nil
			default:
				reply, err := s.serve(request, content)
				head.Kind, head.FD, data = relay.Reply, 0, append([]byte{errorNumber(err)}, reply...)
			}
		}
	}
}

// yield lets the shell's other commands run, and gives how many milliseconds the next poll may wait. That
// grows while they have nothing to do, since at the shortest wait polling takes a twentieth of a core.
func yield(last byte) byte {
	const nothingRan, longest = 50 * time.Microsecond, 50
	began := time.Now()
	if runtime.Gosched(); time.Since(began) > nothingRan {
		return last / 2
	}
	return min(last+1, longest)
}

// errorNumber relies on the numbers of package syscall being WASI's in the guest.
func errorNumber(err error) byte {
	if number, ok := errors.AsType[syscall.Errno](err); ok {
		return byte(number)
	} else if errors.Is(err, fs.ErrNotExist) {
		return byte(syscall.ENOENT)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return byte(syscall.EIO)
	}
	return 0
}

// server is what the system would keep for one run of a program.
type server struct {
	*proc.Proc
	name    string
	files   map[byte]io.ReadCloser
	written map[byte]io.Writer // the same files, of which only a device takes a write
	buffer  []byte
}

func (s *server) serve(request relay.Head, content []byte) ([]byte, error) {
	file := s.files[request.FD]
	switch kind := request.Kind; {
	case kind == relay.Begin:
		texts := slices.Concat([]string{s.Dir, strconv.Itoa(1 + len(s.Args)), s.name}, s.Args, s.Env())
		return []byte(strings.Join(texts, "\x00") + "\x00"), nil
	case kind == relay.Zone:
		name, offset := time.Unix(request.Number, 0).In(s.Zone()).Zone()
		return append(binary.LittleEndian.AppendUint64(nil, uint64(offset)), name...), nil
	case kind == relay.Write && request.FD == 1:
		_, err := s.Checked(s.Stdout).Write(content)
		return nil, err
	case kind == relay.Write && request.FD == 2:
		_, err := s.Stderr.Write(content)
		return nil, err
	case kind == relay.Write && s.written[request.FD] != nil:
		_, err := s.Checked(s.written[request.FD]).Write(content)
		return nil, err
	case kind == relay.Open && s.IsDir("/"+string(content)):
		return nil, syscall.EISDIR
	case kind == relay.Open:
		file, err := s.OpenFile("/"+string(content), os.O_RDONLY)
		if err == nil {
			s.files[request.FD], s.written[request.FD] = file, file
		}
		return nil, err
	case kind == relay.Stat && len(content) > 0:
		return describe(s.Stat("/" + string(content)))
	case file == nil:
	case kind == relay.Stat:
		if file, ok := file.(*os.File); ok {
			return describe(file.Stat())
		}
		return describe(s.Stat("/dev/stdin"))
	case kind == relay.Read:
		return s.read(file, request.Number)
	case kind == relay.Unread && request.FD == 0:
		s.files[0] = io.NopCloser(io.MultiReader(bytes.NewReader(content), file))
		return nil, nil
	case kind == relay.Close:
		delete(s.files, request.FD)
		delete(s.written, request.FD)
		return nil, file.Close()
	}
	return nil, syscall.EBADF
}

func (s *server) read(from io.Reader, offset int64) ([]byte, error) {
	if s.buffer == nil {
		s.buffer = make([]byte, relay.Chunk)
	}
	if file, ok := from.(*os.File); ok {
		n, err := file.ReadAt(s.buffer, offset)
		return s.buffer[:n], err
	}
	n, err := io.ReadAtLeast(from, s.buffer, 1)
	return s.buffer[:n], err
}

func describe(info fs.FileInfo, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	// A stream has the type that WASI gives to what it does not know.
	kind := map[fs.FileMode]byte{fs.ModeDir: 3, 0: 4}[info.Mode().Type()]
	return binary.LittleEndian.AppendUint64([]byte{kind}, uint64(info.Size())), nil
}

package mcpclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// Connect starts the program. It stands in for mcp.CommandTransport, which ends the
// connection at the first line of output that is not a message.
func (p *process) Connect(ctx context.Context) (mcp.Connection, error) {
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	// Standard output stays open until the program has exited, so that its last words don't kill it.
	transport := mcp.IOTransport{Reader: io.NopCloser(&messages{lines: lines, noise: &p.noise}), Writer: input{stdin, p}}
	return transport.Connect(ctx)
}

// messages is a program's standard output without the banners and log lines in it, which go to noise.
type messages struct {
	lines  *bufio.Scanner
	noise  io.Writer
	unread []byte
}

func (m *messages) Read(p []byte) (int, error) {
	for len(m.unread) == 0 {
		if !m.lines.Scan() {
			if errors.Is(m.lines.Err(), bufio.ErrTooLong) {
				return 0, fmt.Errorf("it sent a message of over %d MiB", mcp.DefaultMaxLineLength>>20)
			}
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		noise, message := splitLine(m.lines.Bytes())
		if len(noise) > 0 {
			fmt.Fprintf(m.noise, "%s\n", noise)
		}
		if len(message) > 0 {
			m.unread = fmt.Appendf(nil, "%s\n", message)
		}
	}
	n := copy(p, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}

// splitLine finds the JSON-RPC message or batch in a line. A banner that has no line
// ending shares its line with the message that follows.
func splitLine(line []byte) (noise, message []byte) {
	line = bytes.TrimSpace(line)
	for _, start := range []int{0, bytes.Index(line, []byte(`{"`))} {
		if start >= 0 && isMessage(line[start:]) {
			return line[:start], line[start:]
		}
	}
	return line, nil
}

func isMessage(text []byte) bool {
	path := "jsonrpc"
	if bytes.HasPrefix(text, []byte("[")) {
		path = "0.jsonrpc"
	}
	return json.Valid(text) && gjson.GetBytes(text, path).Str == "2.0"
}

// input is a program's standard input. Closing it ends the program, in the steps that MCP prescribes.
type input struct {
	io.WriteCloser
	process *process
}

func (in input) Close() error {
	_ = in.WriteCloser.Close() // the signals follow either way
	exited := make(chan error, 1)
	go func() { exited <- in.process.cmd.Wait() }()
	for _, next := range []os.Signal{syscall.SIGTERM, os.Kill, nil} {
		select {
		case err := <-exited:
			return err
		case <-time.After(exitGrace):
		}
		if next != nil {
			_ = in.process.cmd.Process.Signal(next) // Windows has no SIGTERM, and the kill follows
		}
	}
	return errors.New("it did not exit")
}

package jq

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

// inputs gives the values in some files, to the main loop and to the builtin input.
type inputs struct {
	p          *proc.Proc
	names      []string
	raw, slurp bool

	name    string
	file    io.Closer
	lines   *bufio.Reader
	decoder *json.Decoder
	slurped bool
}

func newDecoder(r io.Reader) *json.Decoder {
	decoder := json.NewDecoder(r)
	decoder.UseNumber()
	return decoder
}

func (in *inputs) Next() (any, bool) {
	if in.slurped {
		return nil, false
	} else if !in.slurp {
		v, more := in.next()
		if line, isText := v.(string); isText && in.raw {
			v = strings.TrimSuffix(line, "\n")
		}
		return v, more
	}
	in.slurped = true
	all, text := []any{}, strings.Builder{}
	for v, more := in.next(); more; v, more = in.next() {
		if in.raw {
			text.WriteString(v.(string))
		} else {
			all = append(all, v)
		}
	}
	if in.raw {
		return text.String(), true
	}
	return all, true
}

// next gives a value or, if they are raw, a line with its end.
func (in *inputs) next() (v any, more bool) {
	for ; in.file != nil || in.open(); in.close() {
		if in.raw {
			if line, _ := in.lines.ReadString('\n'); line != "" { // A fault would have exited.
				return line, true
			}
		} else if err := in.decoder.Decode(&v); err == nil {
			return v, true
		} else if err != io.EOF {
			in.p.Fatalf(5, "error: %s is not valid JSON: %v", in.name, err)
		}
	}
	return nil, false
}

func (in *inputs) open() bool {
	for in.file == nil && len(in.names) > 0 {
		in.name, in.names = in.names[0], in.names[1:]
		file, err := in.p.Open(in.name)
		if err != nil {
			in.p.Failf(2, "error: Could not open %s: %s", in.name, proc.Reason(err))
			continue
		} else if in.name == "-" {
			in.name = "<stdin>"
		}
		in.file, in.lines = file, proc.Buffered(file)
		const byteOrderMark = "\uFEFF"
		if start, _ := in.lines.Peek(len(byteOrderMark)); string(start) == byteOrderMark && !in.raw {
			_, _ = in.lines.Discard(len(byteOrderMark)) // It is in the buffer.
		}
		in.decoder = newDecoder(in.lines)
	}
	return in.file != nil
}

func (in *inputs) close() {
	if in.file != nil {
		in.file.Close()
		in.file = nil
	}
}

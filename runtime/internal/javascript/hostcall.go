package javascript

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// The statuses of docs/abi.md that this package gives.
const (
	statusMalformed = 2
	statusLimit     = 4
	statusNotFound  = 5
)

const (
	// maxParts is a function's name and its three parameters at most.
	maxParts = 4
	// maxOutput is the most that any handler may return by default, which is a hook's limit. It bounds the copy that the host takes.
	maxOutput = 16 << 20
)

var errMalformed = errors.New("the engine made a malformed request of the host")

// call is what the guest can ask of the call under way, and what it has answered.
type call struct {
	files   map[string][]byte
	handler string
	input   []byte

	reply  []byte // of the last request, until the guest takes it
	result sandbox.Result
	ended  bool
}

// imports name a host function in their arguments, so a new one needs no new engine.
// builtins/javascript/main.c describes them.
var imports = []sandbox.Import{
	define("call", []api.ValueType{api.ValueTypeI32, api.ValueTypeI32}, []api.ValueType{api.ValueTypeI64}, (*call).request),
	define("take", []api.ValueType{api.ValueTypeI32}, nil, (*call).take),
}

func define(name string, params, results []api.ValueType, run func(*call, *sandbox.Frame, []uint64) error) sandbox.Import {
	return sandbox.Import{Module: "host", Name: name, Params: params, Results: results, Run: func(f *sandbox.Frame, stack []uint64) {
		if err := run(f.State.(*call), f, stack); err != nil {
			f.Fail(err)
		}
	}}
}

func (c *call) request(f *sandbox.Frame, stack []uint64) error {
	count := uint64(uint32(stack[1]))
	if count == 0 || count > maxParts {
		return errMalformed
	}
	table, err := f.Bytes(stack[0], 8*count)
	if err != nil {
		return err
	}
	parts := make([][]byte, count)
	for i := range parts {
		parts[i], err = f.Bytes(uint64(binary.LittleEndian.Uint32(table[8*i:])), uint64(binary.LittleEndian.Uint32(table[8*i+4:])))
		if err != nil {
			return err
		}
	}
	var status byte
	status, c.reply, err = c.answer(f, parts[0], parts[1:])
	stack[0] = uint64(status)<<32 | uint64(len(c.reply))
	return err
}

func (c *call) take(f *sandbox.Frame, stack []uint64) error {
	into, err := f.Bytes(stack[0], uint64(len(c.reply)))
	copy(into, c.reply)
	c.reply = nil
	return err
}

func (c *call) answer(f *sandbox.Frame, name []byte, args [][]byte) (status byte, value []byte, err error) {
	is := func(wanted string, count int) bool { return string(name) == wanted && len(args) == count }
	switch {
	case is("handler", 0):
		return 0, []byte(c.handler), nil
	case is("input", 0):
		return 0, c.input, nil
	case is("end", 2) && len(args[0]) == 1:
		text := bytes.Clone(args[1][:min(len(args[1]), maxOutput+1)])
		c.result, c.ended = sandbox.Result{Output: text}, true
		if code := args[0][0] - '0'; code != 0 {
			c.result = sandbox.Result{Code: int32(code), Error: text}
		}
		return 0, nil, nil
	case is("out_of_memory", 0):
		return 0, nil, f.OutOfMemory()
	case is("file", 1):
		if content, ok := c.files[string(args[0])]; ok {
			return 0, content, nil
		}
		return statusNotFound, []byte("the bundle has no such file"), nil
	case is("encoding", 1):
		status, value = encodingName(args[0])
		return status, value, nil
	case is("transcode", 3):
		status, value = transcode(args[0], len(args[1]) > 0, args[2])
		return status, value, nil
	case len(name) > 80:
		return 0, nil, errMalformed
	}
	return f.Host(string(name), args...)
}

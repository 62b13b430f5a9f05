package python

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// call is what the guest can ask of the call under way, and what it has answered.
type call struct {
	handler string
	input   []byte
	result  *sandbox.Result
}

// hostCall is the interpreter's one import: (request, its length, where to put the reply's address, and its length).
//
// A request is a list of byte strings, each after its length in four bytes: a function's name,
// then its arguments. A reply is a status byte, then a value. The functions are those of
// extism:host/user, and the three in [call.answer].
var hostCall = sandbox.Import{
	Module: "host", Name: "call",
	Params: slices.Repeat([]api.ValueType{api.ValueTypeI32}, 4), Results: []api.ValueType{api.ValueTypeI32},
	Run: func(f *sandbox.Frame, stack []uint64) {
		if err := serve(f, stack); err != nil {
			f.Fail(err)
		}
		stack[0] = 0
	},
}

func serve(f *sandbox.Frame, stack []uint64) error {
	request, err := f.Bytes(stack[0], stack[1])
	if err != nil {
		return err
	}
	parts, err := split(request)
	if err != nil {
		return err
	}
	status, value, err := f.State.(*call).answer(f, string(parts[0]), parts[1:])
	if err != nil {
		return err
	}
	pointer, err := give(f, []byte{status}, value)
	if err != nil {
		return err
	}
	for i, n := range []uint64{pointer, uint64(1 + len(value))} {
		place, err := f.Bytes(stack[2+i], 4)
		if err != nil {
			return err
		}
		binary.LittleEndian.PutUint32(place, uint32(n))
	}
	return nil
}

// maxOutput is the most that any handler may return by default, which is a hook's limit. It bounds the copy that the host takes.
const maxOutput = 16 << 20

func (c *call) answer(f *sandbox.Frame, name string, args [][]byte) (status byte, value []byte, err error) {
	switch {
	case name == "begin":
		return 0, slices.Concat([]byte(c.handler), []byte{0}, c.input), nil
	case name == "end" && len(args) == 2 && len(args[0]) == 1:
		text := bytes.Clone(args[1][:min(len(args[1]), maxOutput+1)])
		c.result = &sandbox.Result{Output: text}
		if code := args[0][0]; code != 0 {
			c.result = &sandbox.Result{Code: int32(code), Error: text}
		}
		return 0, nil, nil
	case name == "out_of_memory":
		return 0, nil, f.OutOfMemory()
	}
	if f.Flush != nil {
		f.Flush()
	}
	return f.Host(name, args...)
}

// split takes a request apart. It gives at least the name.
func split(request []byte) (parts [][]byte, err error) {
	const most = 4 // since a host function has three parameters at most
	for len(request) >= 4 && len(parts) < most {
		size := uint64(binary.LittleEndian.Uint32(request))
		if size > uint64(len(request)-4) {
			break
		}
		parts, request = append(parts, request[4:4+size]), request[4+size:]
	}
	if len(request) > 0 || len(parts) == 0 {
		return nil, errors.New("the interpreter made a malformed request of the host")
	}
	return parts, nil
}

// give copies pieces, end to end, into memory that the interpreter allocates and will free.
func give(f *sandbox.Frame, pieces ...[]byte) (pointer uint64, err error) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	if size == 0 {
		return 0, nil
	}
	pointer, err = f.Run("host_alloc", uint64(size))
	if err != nil {
		return 0, err
	} else if uint32(pointer) == 0 {
		return 0, f.OutOfMemory()
	}
	place, err := f.Bytes(pointer, uint64(size))
	for _, piece := range pieces {
		place = place[copy(place, piece):]
	}
	return pointer, err
}

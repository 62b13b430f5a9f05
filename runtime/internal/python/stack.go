package python

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// The interpreter's C stack is the first 16 MiB of its memory. But CPython can't ask WASI for that size, and
// assumes 128 KiB, with which a function under functools.cache can't recurse even 450 times.
const (
	stackTop               = 16 << 20
	assumedStack, ourStack = 128 << 10, 2 << 20
)

// stackLimits gives three members of CPython's thread state: the top of the stack, and the addresses
// at which it raises RecursionError and at which it gives up.
func stackLimits(size uint32) (members []byte) {
	const margin = 8 << 10
	for _, address := range []uint32{stackTop, stackTop - size + 2*margin, stackTop - size + margin} {
		members = binary.LittleEndian.AppendUint32(members, address)
	}
	return members
}

// deepenStack changes those members in an interpreter that has started. It exports no function that would.
func deepenStack(f *sandbox.Frame) error {
	memory, assumed := f.Memory(), stackLimits(assumedStack)
	if bytes.Count(memory[stackTop:], assumed) != 1 {
		return errors.New("the interpreter's limit on its stack is not where it should be")
	}
	copy(memory[stackTop+bytes.Index(memory[stackTop:], assumed):], stackLimits(ourStack))
	return nil
}

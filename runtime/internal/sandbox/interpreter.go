package sandbox

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental/sys"
)

// Interpreter is a module that deerflow itself chose, and that does not follow Extism's
// convention. It is contained as any guest is, but may be larger and have imports of its own.
// The guests of one engine that have the same Digest share its native code.
type Interpreter struct {
	// Digest stands for the module's bytes, which Read is asked for only if the cache lacks them.
	Digest [sha256.Size]byte
	Read   func() ([]byte, error)
	// Compiling, if set, is called before waiting for the module to be compiled.
	Compiling func()
	// Imports must be the same for all who share the module, so they keep their state in the Frame.
	Imports []Import
	// Enter runs a handler. The one named install is all of the guest's start-up.
	Enter func(f *Frame, handler string, input []byte) (Result, error)
}

// Import is a function that an Interpreter imports. Run leaves its results at the start of stack.
type Import struct {
	Module, Name    string
	Params, Results []api.ValueType
	Run             func(f *Frame, stack []uint64)
}

// Frame is one call of an Interpreter. Nothing in it lasts to the next.
type Frame struct {
	// State is the Interpreter's own.
	State any
	// Mounts, if set, are the file systems for Config.Mounts, in place of the host's.
	Mounts []sys.FS
	// Stdin, Stdout and Stderr, if set, are the guest's, and have no limit on what is printed.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Flush, if set, is called every few milliseconds while the guest computes, and before it sleeps.
	Flush func()

	call *call
}

// ErrExited is what Frame.Run returns if the guest exits with the status 0.
var ErrExited = errors.New("the guest exited")

// Run calls an export, and gives its first result. An Import may use it too.
func (f *Frame) Run(export string, args ...uint64) (uint64, error) {
	if f.call.instance.guest.exports[export] == nil {
		return 0, fmt.Errorf("the module exports no function %q", export)
	}
	return f.call.invoke(export, args...)
}

// Memory is the guest's, and is valid until the guest runs again.
func (f *Frame) Memory() []byte { return f.call.instance.memory.Bytes() }

// Bytes gives a part of Memory.
func (f *Frame) Bytes(pointer, length uint64) ([]byte, error) {
	memory := f.Memory()
	start, end := uint64(uint32(pointer)), uint64(uint32(pointer))+uint64(uint32(length))
	if end > uint64(len(memory)) {
		return nil, errOutsideMemory
	}
	return memory[start:end], nil
}

// Host answers one of Options.Functions, as it would for a guest that imported it.
func (f *Frame) Host(name string, args ...[]byte) (status byte, value []byte, err error) {
	c := f.call
	i := slices.Index(c.instance.guest.engine.options.Functions, Function{name, len(args)})
	if i < 0 {
		return 0, nil, fmt.Errorf("the host has no function %.80q of %d arguments", name, len(args))
	}
	status, value = c.host.Call(c.Context, i, args)
	return status, value, c.Err()
}

// HostMount gives one of the host's file systems, to build Mounts from.
func (f *Frame) HostMount(i int) sys.FS { return f.call.host.Mount(i) }

// Fail ends the call. Only an Import may use it.
func (f *Frame) Fail(err error) { f.call.fail(err) }

// OutOfMemory gives the limit that a guest met, if it says that it could not allocate.
func (f *Frame) OutOfMemory() error {
	if f.call.refusal != nil {
		return f.call.refusal
	}
	return f.call.instance.guest.errMemoryLimit()
}

func (c *call) flush() {
	if c.frame != nil && c.frame.Flush != nil {
		c.frame.Flush()
	}
}

// readInput answers fd_read on standard input. Like a pipe, it fills no more than one buffer.
func (c *call) readInput(stack []uint64) bool {
	if uint32(stack[0]) != 0 || c.frame == nil || c.frame.Stdin == nil {
		return false
	}
	var n int
	var err error
	for vector := range slices.Chunk(c.guestBytes(stack[1], 8*stack[2]), 8) {
		if buffer := c.guestBytes(word(vector), word(vector[4:])); len(buffer) > 0 {
			n, err = c.frame.Stdin.Read(buffer)
			break
		}
	}
	return c.transferred(stack, n, err)
}

// writeOutput answers fd_write on a stream of the Frame's.
func (c *call) writeOutput(stack []uint64) bool {
	if c.frame == nil {
		return false
	}
	var to io.Writer
	switch uint32(stack[0]) {
	case 1:
		to = c.frame.Stdout
	case 2:
		to = c.frame.Stderr
	}
	if to == nil {
		return false
	}
	written := 0
	for vector := range slices.Chunk(c.guestBytes(stack[1], 8*stack[2]), 8) {
		n, err := to.Write(c.guestBytes(word(vector), word(vector[4:])))
		written += n
		if err != nil {
			return c.transferred(stack, written, err)
		}
	}
	return c.transferred(stack, written, nil)
}

// transferred writes the results of fd_read or fd_write.
func (c *call) transferred(stack []uint64, n int, err error) bool {
	c.checkDeadline()
	binary.LittleEndian.PutUint32(c.guestBytes(stack[3], 4), uint32(n))
	stack[0] = 0
	if err != nil && !errors.Is(err, io.EOF) {
		stack[0] = errnoIO
	}
	return true
}

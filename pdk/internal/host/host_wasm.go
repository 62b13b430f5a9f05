//go:build wasip1

package host

import (
	"runtime"
	"unsafe"
)

// Conn reaches the host. In the sandbox there is only one.
type Conn struct{}

// The host functions take and return blocks of Extism memory. They are passed
// as values, so that a module imports only those that its code can reach.
type (
	Func0 = func() uint64
	Func1 = func(uint64) uint64
	Func2 = func(uint64, uint64) uint64
	Func3 = func(uint64, uint64, uint64) uint64
)

// Call0 to Call3 run a host function and give its reply.
func (Conn) Call0(f Func0) []byte                 { return take(f()) }
func (Conn) Call1(f Func1, a []byte) []byte       { return take(f(give(a))) }
func (Conn) Call2(f Func2, a, b []byte) []byte    { return take(f(give(a), give(b))) }
func (Conn) Call3(f Func3, a, b, c []byte) []byte { return take(f(give(a), give(b), give(c))) }

// Path gives the name by which package os reaches a path of the sandbox.
func (Conn) Path(name string) string { return name }

// Input is the input of the export that is running.
func Input() []byte { return load(inputOffset(), inputLength()) }

// SetOutput sets the output of the export that is running.
func SetOutput(data []byte) { outputSet(give(data), uint64(len(data))) }

// SetError says why the export that is running failed.
func SetError(text string) { errorSet(give([]byte(text))) }

// give copies data to a new block, which the host will free.
func give(data []byte) uint64 {
	if len(data) == 0 {
		return 0
	}
	block := alloc(uint64(len(data)))
	storeBytes(block, unsafe.Pointer(&data[0]), uint32(len(data)))
	runtime.KeepAlive(data)
	return block
}

// take copies a block and frees it.
func take(block uint64) []byte {
	data := load(block, length(block))
	free(block)
	return data
}

func load(offset, size uint64) []byte {
	data := make([]byte, size)
	if size > 0 {
		loadBytes(offset, unsafe.Pointer(&data[0]), uint32(size))
	}
	return data
}

//go:wasmimport extism:host/env alloc
func alloc(size uint64) uint64

//go:wasmimport extism:host/env free
func free(block uint64)

//go:wasmimport extism:host/env length
func length(block uint64) uint64

//go:wasmimport extism:host/env input_offset
func inputOffset() uint64

//go:wasmimport extism:host/env input_length
func inputLength() uint64

//go:wasmimport extism:host/env output_set
func outputSet(block, size uint64)

//go:wasmimport extism:host/env error_set
func errorSet(block uint64)

//go:wasmimport extism:host/user deerflow_load_bytes
//go:noescape
func loadBytes(offset uint64, to unsafe.Pointer, size uint32)

//go:wasmimport extism:host/user deerflow_store_bytes
//go:noescape
func storeBytes(offset uint64, from unsafe.Pointer, size uint32)

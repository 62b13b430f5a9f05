//go:build wasip1

package main

import (
	"errors"
	"runtime"
	"unsafe"
)

// send calls deerflow_relay, which the PDK leaves out because no plugin may use it.
func send(message []byte) ([]byte, error) {
	block := alloc(uint64(len(message)))
	storeBytes(block, unsafe.Pointer(&message[0]), uint32(len(message)))
	runtime.KeepAlive(message)
	block = relay(block)
	defer free(block)
	answer := make([]byte, length(block))
	loadBytes(block, unsafe.Pointer(&answer[0]), uint32(len(answer)))
	if answer[0] != 0 {
		return nil, errors.New(string(answer[1:]))
	}
	return answer[1:], nil
}

//go:wasmimport extism:host/user deerflow_relay
func relay(message uint64) uint64

//go:wasmimport extism:host/env alloc
func alloc(size uint64) uint64

//go:wasmimport extism:host/env free
func free(block uint64)

//go:wasmimport extism:host/env length
func length(block uint64) uint64

//go:wasmimport extism:host/user deerflow_load_bytes
//go:noescape
func loadBytes(offset uint64, to unsafe.Pointer, size uint32)

//go:wasmimport extism:host/user deerflow_store_bytes
//go:noescape
func storeBytes(offset uint64, from unsafe.Pointer, size uint32)

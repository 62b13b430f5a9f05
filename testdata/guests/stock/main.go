//go:build wasip1

// This guest uses Extism's own imports alone, and copies by words as Extism's
// PDKs do, so it runs under the stock go-sdk.
package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/testdata/guests/work"
)

//go:wasmimport extism:host/env input_length
func inputLength() uint64

//go:wasmimport extism:host/env input_load_u8
func inputLoadByte(at uint64) uint32

//go:wasmimport extism:host/env input_load_u64
func inputLoadWord(at uint64) uint64

//go:wasmimport extism:host/env alloc
func alloc(size uint64) uint64

//go:wasmimport extism:host/env store_u8
func storeByte(at uint64, b uint32)

//go:wasmimport extism:host/env store_u64
func storeWord(at, word uint64)

//go:wasmimport extism:host/env output_set
func outputSet(at, size uint64)

func input() []byte {
	data := make([]byte, inputLength())
	at := 0
	for ; at+8 <= len(data); at += 8 {
		binary.LittleEndian.PutUint64(data[at:], inputLoadWord(uint64(at)))
	}
	for ; at < len(data); at++ {
		data[at] = byte(inputLoadByte(uint64(at)))
	}
	return data
}

func output(data []byte) int32 {
	block := alloc(uint64(len(data)))
	at := 0
	for ; at+8 <= len(data); at += 8 {
		storeWord(block+uint64(at), binary.LittleEndian.Uint64(data[at:]))
	}
	for ; at < len(data); at++ {
		storeByte(block+uint64(at), uint32(data[at]))
	}
	outputSet(block, uint64(len(data)))
	return 0
}

func handle[In, Out any](handler func(In) Out) int32 {
	var in In
	if json.Unmarshal(input(), &in) != nil {
		return 2
	}
	out, err := json.Marshal(handler(in))
	if err != nil {
		return 1
	}
	return output(out)
}

//go:wasmexport summarise
func summarise() int32 { return handle(work.Summarise) }

//go:wasmexport sort
func sort() int32 { return handle(work.Sort) }

//go:wasmexport allocate
func allocate() int32 { return handle(work.Allocate) }

//go:wasmexport echo
func echo() int32 { return output(input()) }

// digest uses goroutines, maps, a panic, a growing stack and the collector.
//
//go:wasmexport digest
func digest() int32 {
	text := string(input())
	words, depths := map[string]int{}, make(chan int)
	go func() {
		defer func() { depths <- recover().(int) }()
		descend(0, len(text)%3000)
	}()
	for _, word := range strings.Fields(strings.Repeat(text, 20)) {
		words[strings.ToUpper(word)]++
	}
	return output(fmt.Appendln(nil, <-depths, words, sha256.Sum256([]byte(text)), work.Sort(work.Amount{N: 5000})))
}

func descend(depth, bottom int) {
	if depth == bottom {
		panic(depth)
	}
	descend(depth+1, bottom)
}

func main() {}

//go:build wasip1

// Package reseed gives each call its own random numbers.
//
// Every call starts from the same copy of memory, which holds the state of the
// runtime's ChaCha8 generator: the source of math/rand, math/rand/v2 and the
// seeds of maps. The runtime offers no way to reseed it, and the linker refuses
// a go:linkname to it, so this package finds the state by the numbers it gives.
// (crypto/rand needs nothing: on wasip1 it asks the host each time.)
package reseed

import (
	"math/rand/v2"
	"syscall"
	"unsafe"
)

// state has the layout of internal/chacha8rand.State.
type state struct {
	buf     [32]uint64
	seed    [32]byte
	next    uint32 // index in buf
	end     uint32 // of the usable part of buf
	counter uint32 // a refill first adds counterStep
}

const counterStep = 4

var generator *state

// Prepare finds the generator, and reports whether Now provably works. If a
// release of Go changes the generator, it doesn't, and the host gives each call
// a new instance instead.
func Prepare() bool {
	generator = find()
	if generator == nil {
		return false
	}
	Now()
	want := rand.NewChaCha8(generator.seed)
	for range 256 { // past two changes of key
		if rand.Uint64() != want.Uint64() {
			generator = nil
			return false
		}
	}
	return true
}

// Now replaces the generator's key with bytes from the host, the source of
// crypto/rand, whose import would add to every plugin's size. It leaves the
// buffer empty, so a call that draws no number computes none.
func Now() {
	if generator == nil {
		return
	}
	if err := syscall.RandomGet(generator.seed[:]); err != nil {
		panic(err)
	}
	generator.next, generator.end, generator.counter = 0, 0, 1<<32-counterStep
}

// find searches the program's static data, which ends below the heap. It only reads.
func find() *state {
	const start = 4096 // the linker leaves what is below unused
	for range 2 {      // a search fails if it drew the last number of a buffer
		drawn := rand.Uint64()
		onStack := uintptr(unsafe.Pointer(&drawn)) // a goroutine's stack is in the heap
		for address := uintptr(start); address < onStack; address += 8 {
			if *(*uint64)(pointer(address)) != drawn {
				continue
			}
			for i := range uint32(len(state{}.buf)) {
				if s := (*state)(pointer(address - 8*uintptr(i))); s.next == i+1 && s.predicts() {
					return s
				}
			}
		}
	}
	return nil
}

func (s *state) predicts() bool {
	i := s.next
	return i < s.end && s.end <= uint32(len(s.buf)) && rand.Uint64() == s.buf[i] && s.next == i+1
}

func pointer(address uintptr) unsafe.Pointer { return unsafe.Add(nil, address) }

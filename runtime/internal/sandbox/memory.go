package sandbox

import (
	"sync"

	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// guestMemory is an instance's memory as wazero's allocator sees it.
type guestMemory struct{ *instance }

// Reallocate answers memory.grow within the call's limits. Outside a call it
// gives the memory as it is, whatever size was asked for: wazero takes the length
// of what it gets, which is how an instance starts at the snapshot's size and
// returns to it.
func (m guestMemory) Reallocate(size uint64) []byte {
	if m.call != nil {
		if size > uint64(m.guest.module.facts.MaxPages)*prepare.PageSize {
			return nil
		}
		m.call.refusal = m.call.hold(int64(size) - int64(len(m.memory.Bytes())))
		if m.call.refusal != nil {
			return nil
		}
		m.memory.Grow(int(size))
	}
	if content := m.memory.Bytes(); content != nil {
		return content
	}
	return []byte{} // nil would be a refusal
}

// Free does nothing: the instance closes its memory, once no code can be running.
func (guestMemory) Free() {}

// announceMemory makes wazero take up the memory's place and size after a reset,
// and reports whether it did. Were the old size to stay, the next call could learn
// from it what this one had grown to.
func (in *instance) announceMemory() bool {
	memory := in.module.Memory()
	_, ok := memory.Grow(1)
	return ok && int(memory.Size()) == len(in.memory.Bytes())
}

// kernelMemory belongs to go-sdk's kernel, which every instance has and none runs.
// Where memory is paged it costs only the page that the kernel's data is on.
type kernelMemory struct{ linear.Memory }

const kernelSize = 16 * prepare.PageSize

func (m kernelMemory) Reallocate(size uint64) []byte {
	m.Grow(int(size))
	return m.Bytes()
}

func (kernelMemory) Free() {}

var emptySnapshot = sync.OnceValues(func() (linear.Snapshot, error) { return linear.Take(nil) })

func newKernelMemory() (linear.Memory, error) {
	empty, err := emptySnapshot()
	if err != nil {
		return nil, err
	}
	return empty.NewMemory(kernelSize)
}

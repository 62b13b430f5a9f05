//go:build wasip1

package pdk

import (
	"encoding/json"
	"reflect"
	"runtime"
)

const (
	heapHeadroom  = 1 << 20
	stackHeadroom = 24 << 10
)

var sink any // keeps the compiler from dropping the warm-up's allocations

// warmUp does once, before the host's snapshot, the lazy work that each call
// would otherwise repeat. It runs none of the author's code.
func (in *installed) warmUp() {
	// Encoding a nil pointer makes encoding/json analyse the type, for decoding too.
	_, _ = encode(struct {
		A *Principal
		B *Permissions
		C *[]string
		D *map[string]any
	}{})
	for _, r := range in.routes {
		for _, t := range [...]reflect.Type{r.in, r.out} {
			if t != nil {
				_, _ = encode(reflect.Zero(reflect.PointerTo(t)).Interface())
			}
		}
	}
	if len(in.declaration.Permissions.HTTP) > 0 {
		_, _ = encode(struct {
			A *requestHead
			B *Response
		}{})
	}

	// Leave free heap, so that a call neither grows memory nor starts a collection.
	sink = make([]byte, heapHeadroom)
	sink = nil
	runtime.GC()

	// A collection shrinks the stack, and empties sync.Pools and the allocator's
	// cache of spans. So these come after it.
	growStack(0)
	var decoded any
	_ = json.Unmarshal([]byte(`{"a":[1,"\n"]}`), &decoded)
	_, _ = encode(decoded)
	for size := 8; size <= 1024; size += 8 {
		sink = make([]byte, size)
		sink = make([]*byte, size/8)
	}
	sink = nil
}

//go:noinline
func growStack(i int) byte {
	var frame [stackHeadroom]byte
	return frame[i]
}

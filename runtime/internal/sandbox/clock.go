package sandbox

import (
	"encoding/binary"
	"slices"
	"time"
)

// epoch is the zero of every guest's monotonic clock.
var epoch = time.Now().Add(-time.Second)

func monotonic() int64 { return int64(time.Since(epoch)) }

// makeRelative turns each absolute time among the subscriptions of poll_oneoff into a
// duration, since wazero takes no other. It gives the function that changes them back.
func (c *call) makeRelative(stack []uint64) (restore func()) {
	const (
		size                            = 48
		kindAt, clockAt, timeAt, flagAt = 8, 16, 24, 40
		kindClock, realTime, absolute   = 0, 0, 1
	)
	subscriptions := c.guestBytes(stack[0], size*stack[2])
	var original []byte
	for s := range slices.Chunk(subscriptions, size) {
		if s[kindAt] != kindClock || s[flagAt] != absolute {
			continue
		}
		if original == nil {
			original = slices.Clone(subscriptions)
		}
		now, until := uint64(monotonic()), word(s[timeAt:])
		if uint32(word(s[clockAt:])) == realTime {
			now = uint64(time.Now().UnixNano())
		}
		binary.LittleEndian.PutUint64(s[timeAt:], min(max(until, now)-now, 1<<62))
		s[flagAt] = 0
	}
	return func() { copy(subscriptions, original) }
}

package sandbox

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// epoch is the zero of every guest's monotonic clock.
var epoch = time.Now().Add(-time.Second)

// monotonic is the real clock when a call first reads it, so it is never behind a snapshot's. From
// then on it follows the clock of the call's job, which may stand still.
func (c *call) monotonic() int64 {
	if c.epoch.IsZero() {
		c.clock = internalapi.RelayOf(c.Context).Clock
		c.epoch = epoch.Add(-time.Since(c.clock.Now()))
	}
	return int64(c.clock.Now().Sub(c.epoch))
}

func (c *call) walltime() (seconds int64, nanoseconds int32) {
	now := internalapi.WallClockOf(c.Context)()
	return now.Unix(), int32(now.Nanosecond())
}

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
		now, until := uint64(c.monotonic()), word(s[timeAt:])
		if uint32(word(s[clockAt:])) == realTime {
			now = uint64(internalapi.WallClockOf(c.Context)().UnixNano())
		}
		binary.LittleEndian.PutUint64(s[timeAt:], min(max(until, now)-now, 1<<62))
		s[flagAt] = 0
	}
	return func() { copy(subscriptions, original) }
}

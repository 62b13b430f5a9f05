package store

import (
	"context"
	"sync"
	"time"
)

// A delay is a time that runs down to zero, kept in a numbered slot that all nodes share.
// Delays are not records: they are in no backup, a crash may lose them, and changing one
// never waits for the disk. The caller bounds their space by the slots that it uses.
type delays struct {
	mu     sync.Mutex
	endsAt map[int32]time.Time
}

// Delays returns how much is left in each of slots, which must ascend.
func (s *Store) Delays(ctx context.Context, slots []int32) ([]time.Duration, error) {
	if s.cluster != nil {
		return s.cluster.Delays(ctx, slots)
	}
	return s.AddDelays(ctx, slots, make([]time.Duration, len(slots)))
}

// AddDelays is Delays after it has added to them, in one step. An amount may be negative.
func (s *Store) AddDelays(ctx context.Context, slots []int32, add []time.Duration) (left []time.Duration, err error) {
	if s.cluster != nil {
		return s.cluster.AddDelays(ctx, slots, add)
	}
	s.delays.mu.Lock()
	defer s.delays.mu.Unlock()
	if s.delays.endsAt == nil {
		s.delays.endsAt = map[int32]time.Time{}
	}
	now := time.Now()
	for i, slot := range slots {
		left = append(left, max(0, max(0, s.delays.endsAt[slot].Sub(now))+add[i]))
		s.delays.endsAt[slot] = now.Add(left[i])
	}
	return left, nil
}

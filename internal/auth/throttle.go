package auth

import (
	"fmt"
	"hash/maphash"
	"net/netip"
	"sync"
	"time"
)

// ThrottledError means that there have been too many failed attempts.
type ThrottledError struct {
	RetryAfter time.Duration // in whole seconds, at least one
}

func (e *ThrottledError) Error() string {
	return fmt.Sprintf("too many attempts; try again in %s", e.RetryAfter)
}

// An allowance permits burst attempts at once, and then one every so often.
type allowance struct {
	burst int
	every time.Duration
}

// The tight allowance is the pair's, so that guessing from one place does not
// lock the owner out everywhere else.
var allowances = [...]allowance{
	{burst: 5, every: time.Minute},        // an account from an address
	{burst: 30, every: 2 * time.Second},   // an address
	{burst: 100, every: 10 * time.Second}, // an account
}

const throttleSlots = 8192

// throttle limits attempts in fixed memory. Names share slots by a secret hash, so
// a flood of new names can neither grow the table nor push out a name's record.
type throttle struct {
	seed maphash.Seed
	mu   sync.Mutex
	// clearAt is when each slot will have its whole burst again.
	clearAt [len(allowances)][throttleSlots]time.Time
}

func newThrottle() *throttle {
	return &throttle{seed: maphash.MakeSeed()}
}

// charge counts an attempt before it is judged, so that parallel guesses gain
// nothing. forgive takes the charge back.
func (t *throttle) charge(now time.Time, account string, from netip.Addr) (forgive func(), err error) {
	address := network(from)
	t.mu.Lock()
	defer t.mu.Unlock()
	var slots [len(allowances)]*time.Time
	var wait time.Duration
	for i, name := range [len(allowances)]string{address + " " + account, address, account} {
		slots[i] = &t.clearAt[i][maphash.String(t.seed, name)%throttleSlots]
		if slots[i].Before(now) {
			*slots[i] = now
		}
		wait = max(wait, slots[i].Sub(now)-time.Duration(allowances[i].burst-1)*allowances[i].every)
	}
	if wait > 0 {
		return nil, &ThrottledError{RetryAfter: (wait + time.Second - 1).Truncate(time.Second)}
	}
	for i, slot := range slots {
		*slot = slot.Add(allowances[i].every)
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for i, slot := range slots {
			*slot = slot.Add(-allowances[i].every)
		}
	}, nil
}

// network names the addresses that one client can be expected to hold: on IPv6, a /64.
func network(addr netip.Addr) string {
	addr = addr.Unmap()
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

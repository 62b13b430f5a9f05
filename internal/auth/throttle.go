package auth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/netip"
	"sync/atomic"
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

// throttleKey names the store's secret that assigns the slots.
const throttleKey = "throttle"

// throttle limits attempts over all gateways, in fixed space. Names share slots by a secret
// hash, so a flood of new names can neither grow the table nor push out a name's record.
// A slot's delay is the time until it has its whole burst again.
type throttle struct {
	store Store
	key   atomic.Pointer[[]byte]
	// writing admits one write at a time, so that guesses take one connection at most.
	writing chan struct{}
}

func newThrottle(store Store) *throttle {
	return &throttle{store: store, writing: make(chan struct{}, 1)}
}

// charge counts an attempt before it is judged, so that parallel guesses gain
// nothing. forgive takes the charge back.
func (t *throttle) charge(ctx context.Context, account string, from netip.Addr) (forgive func(), err error) {
	slots, err := t.slots(ctx, account, network(from))
	if err != nil {
		return nil, err
	}
	// One who is already refused costs only this read, and makes nobody wait.
	delays, err := t.store.Delays(ctx, slots)
	if err := cmp.Or(err, judge(delays, 1)); err != nil {
		return nil, err
	}
	select {
	case t.writing <- struct{}{}:
		defer func() { <-t.writing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if delays, err = t.store.AddDelays(ctx, slots, costs(1)); err != nil {
		return nil, err
	}
	// A charge that can't be taken back runs out by itself.
	refund := func() { _, _ = t.store.AddDelays(context.WithoutCancel(ctx), slots, costs(-1)) }
	if err := judge(delays, 0); err != nil {
		refund()
		return nil, err
	}
	return func() {
		t.writing <- struct{}{}
		defer func() { <-t.writing }()
		refund()
	}, nil
}

// slots gives one for each allowance, in ascending order.
func (t *throttle) slots(ctx context.Context, account, address string) (slots []int32, err error) {
	if t.key.Load() == nil {
		key, err := t.store.Secret(ctx, throttleKey)
		if err != nil {
			return nil, err
		}
		t.key.Store(&key)
	}
	for i, name := range [len(allowances)]string{address + " " + account, address, account} {
		hash := hmac.New(sha256.New, *t.key.Load())
		hash.Write([]byte(name))
		slots = append(slots, int32(i*throttleSlots+int(binary.BigEndian.Uint16(hash.Sum(nil)))%throttleSlots))
	}
	return slots, nil
}

func costs(attempts time.Duration) (each []time.Duration) {
	for _, a := range allowances {
		each = append(each, attempts*a.every)
	}
	return each
}

// judge refuses if so many more attempts would take some delay past its burst.
func judge(delays []time.Duration, more int) error {
	var wait time.Duration
	for i, delay := range delays {
		wait = max(wait, delay-time.Duration(allowances[i].burst-more)*allowances[i].every)
	}
	if wait > 0 {
		return &ThrottledError{RetryAfter: (wait + time.Second - 1).Truncate(time.Second)}
	}
	return nil
}

// network names the addresses that one client can be expected to hold: on IPv6, a /64.
func network(addr netip.Addr) string {
	addr = addr.Unmap()
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

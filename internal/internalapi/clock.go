package internalapi

import (
	"context"
	"sync"
	"time"
)

// Clock measures the time of calls that do one job together, and stands still while the job waits for the
// host to get a guest ready. Their time limits and their own monotonic clocks follow it. A nil Clock never stops.
type Clock struct {
	mu      sync.Mutex
	waiting int
	since   time.Time     // when waiting rose from 0
	lost    time.Duration // in the waits that have ended
}

// Stop stops the clock, until every caller has resumed it.
func (c *Clock) Stop() (resume func()) {
	if c == nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting++; c.waiting == 1 {
		c.since = time.Now()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.waiting--; c.waiting == 0 {
			c.lost += time.Since(c.since)
		}
	}
}

// Now is the real time, less all the time for which the clock has stood still.
func (c *Clock) Now() time.Time {
	if c == nil {
		return time.Now()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting > 0 {
		return c.since.Add(-c.lost)
	}
	return time.Now().Add(-c.lost)
}

// WithTimeout gives a context that ends once the clock has run for limit. Its cause is then
// context.DeadlineExceeded, though its Err may be context.Canceled.
func (c *Clock) WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if c == nil {
		return context.WithTimeout(ctx, limit)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	deadline := c.Now().Add(limit)
	go func() {
		const shortest = 10 * time.Millisecond // so that a clock which stops near the deadline is not polled hard
		for left := limit; left > 0; left = deadline.Sub(c.Now()) {
			select {
			case <-time.After(max(left, shortest)):
			case <-ctx.Done():
				return
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}

package sandbox

import (
	"context"
	"slices"
	"sync"
	"time"
)

// pool holds a bounded number of idle instances, and closes every one that it lets go of.
type pool struct {
	most        int
	idleTimeout time.Duration
	closed      context.Context
	stop        context.CancelFunc
	background  sync.WaitGroup // whatever may hold an instance outside idle

	mu     sync.Mutex
	idle   []*instance // the longest unused first
	unused int         // how many of idle have not been taken since the last sweep
	sweep  *time.Timer // nil unless one is due
	making bool
}

func (p *pool) open(most int, idleTimeout time.Duration) {
	p.most, p.idleTimeout = max(most, 1), idleTimeout
	p.closed, p.stop = context.WithCancel(context.Background())
}

// take gives the instance used last, whose pages are warmest, or nil.
func (p *pool) take() *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	in := p.idle[last]
	p.idle[last] = nil
	p.idle, p.unused = p.idle[:last], min(p.unused, last)
	return in
}

func (p *pool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.idle)
}

func (p *pool) put(in *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == p.most || p.closed.Err() != nil {
		in.close()
		return
	}
	p.idle = append(p.idle, in)
	if p.sweep == nil {
		p.scheduleSweep()
	}
}

func (p *pool) scheduleSweep() {
	p.unused = len(p.idle)
	p.sweep = time.AfterFunc(p.idleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.release(p.unused)
		p.sweep = nil
		if len(p.idle) > 0 {
			p.scheduleSweep()
		}
	})
}

// release closes the n instances that have been idle longest.
func (p *pool) release(n int) {
	for _, in := range p.idle[:n] {
		in.close()
	}
	p.idle, p.unused = slices.Delete(p.idle, 0, n), 0
}

// maxAhead is the memory, in bytes, past which no more instances are made ahead of
// time. Each has started up for itself, and no budget counts it while it is idle.
const maxAhead = 32 << 20

// replenish makes an instance ahead of time, unless one is being made. A failure
// is dropped: the call that then makes its own instance meets it again.
func (p *pool) replenish(newInstance func(context.Context) (*instance, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ahead := 0
	for _, in := range p.idle {
		ahead += len(in.memory.Bytes())
	}
	if p.making || ahead >= maxAhead {
		return
	}
	p.making = true
	p.background.Go(func() {
		in, err := newInstance(p.closed)
		p.mu.Lock()
		p.making = false
		p.mu.Unlock()
		if err == nil {
			p.put(in)
		}
	})
}

func (p *pool) close() {
	p.stop()
	p.background.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(len(p.idle))
	if p.sweep != nil {
		p.sweep.Stop()
	}
}

package fair

import (
	"cmp"
	"context"
	"slices"
)

// request is a job's wish to start with n, or to grow by n.
type request struct {
	hold *Hold
	n    int64
	// overtaken is the weight of the jobs that have started while it waited to.
	overtaken int64
	answer    chan error
}

// fits applies the package's rules to a request for n, as if free were what is free.
func (p *Pool) fits(h *Hold, n, free int64) bool {
	u := h.user
	held, left := u.held+n, free-n
	othersRunning := u.running
	if h.started && h.waits == 0 {
		othersRunning--
	}
	switch {
	case n > p.largest-h.size || held > p.options.PerUser:
		return false
	case held <= p.options.Small:
		return left >= 0
	case othersRunning == 0 && (h.started || u.held == 0):
		return left >= p.reserve+held/13
	}
	return left >= p.reserve+held/3
}

// allowed reports whether a request that came after those in earlier can be granted now.
func (p *Pool) allowed(h *Hold, n int64, earlier []*request) bool {
	if !p.fits(h, n, p.free) {
		return false
	}
	// Lighter jobs may overtake a request by the whole capacity, and then they stay behind
	// it. Growth never does, since a job must finish to make room, nor does another's small job.
	isSmall := h.user.held+n <= p.options.Small
	return h.started || !slices.ContainsFunc(earlier, func(r *request) bool {
		return r.overtaken > p.options.Capacity && (r.hold.user == h.user || r.hold.user.held == 0 && !isSmall)
	})
}

// take grants a new request if it can. No waiting request could be granted, or it
// would have been, so this takes nobody's turn.
func (p *Pool) take(h *Hold, n int64) bool {
	if h.released || !p.allowed(h, n, p.waiting) {
		return false
	}
	p.grant(h, n)
	return true
}

func (p *Pool) grant(h *Hold, n int64) {
	p.resize(h, n)
	if h.started {
		return
	}
	h.started = true
	p.countRunning(h, 1)
	for _, r := range p.waiting {
		// A request that its own user's jobs keep waiting has no claim on other users.
		if !r.hold.started && (r.hold.user == h.user || r.hold.user.held == 0) {
			r.overtaken += n
		}
	}
}

// await grants a request now or later. It is called with the mutex held, and unlocks it.
func (p *Pool) await(ctx context.Context, h *Hold, n int64) error {
	r, err := p.enqueue(h, n)
	p.mu.Unlock()
	if r == nil {
		return err
	}
	select {
	case err := <-r.answer:
		return err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(r.answer) == 0 {
		p.answer(r, context.Cause(ctx))
		p.serve()
	}
	return <-r.answer
}

// enqueue gives no request if it has granted or refused it at once.
func (p *Pool) enqueue(h *Hold, n int64) (*request, error) {
	switch queue, queued := p.options.Queue, h.user.queued; {
	case p.take(h, n):
		return nil, nil
	case h.released:
		return nil, errReleased
	case n > p.largest-h.size:
		return nil, ErrTooLarge
	case h.started: // There are only so many jobs under way, so growth needs no bound.
		if h.waits == 0 {
			p.countRunning(h, -1)
		}
	case queued >= max(queue/4, 1) || queued > 0 && len(p.waiting) >= queue || len(p.waiting) >= 2*queue:
		return nil, ErrQueueFull
	default:
		h.user.queued++
	}
	h.waits++
	r := &request{hold: h, n: n, answer: make(chan error, 1)}
	p.waiting = append(p.waiting, r)
	if h.started { // One job fewer is running, which may let another grow, or leave none that can end.
		p.serve()
	}
	return r, nil
}

// answer takes a request out of the queue, and grants it if err is nil.
func (p *Pool) answer(r *request, err error) {
	at := slices.Index(p.waiting, r)
	p.waiting = slices.Delete(p.waiting, at, at+1)
	h := r.hold
	h.waits--
	if !h.started {
		h.user.queued--
	} else if h.waits == 0 {
		p.countRunning(h, 1)
	}
	if err == nil {
		p.grant(h, r.n)
	}
	r.answer <- err
}

// serve grants all that it can, and then breaks any deadlock.
func (p *Pool) serve() {
	for len(p.waiting) > 0 {
		if r := p.next(); r != nil {
			p.answer(r, nil)
		} else if r := p.deadlocked(); r != nil {
			p.answer(r, ErrDeadlock)
		} else {
			return
		}
	}
}

// next picks, of the requests that can be granted, that of the user who holds least.
// Then it prefers the heaviest job, which is the nearest to its end, and then the first to ask.
func (p *Pool) next() (best *request) {
	for i, r := range p.waiting {
		if (best == nil || compare(r, best) < 0) && p.allowed(r.hold, r.n, p.waiting[:i]) {
			best = r
		}
	}
	return best
}

// deadlocked picks a request to refuse, if growth is waiting for room that no running job
// could make. It is the one that next would serve last.
func (p *Pool) deadlocked() (worst *request) {
	for _, r := range p.waiting {
		u := r.hold.user
		if !r.hold.started || u.running > 0 || worst != nil && compare(r, worst) < 0 {
			continue
		}
		couldGrow := func(own *request) bool {
			return own.hold.user == u && own.hold.started && p.fits(own.hold, own.n, p.options.Capacity-u.held)
		}
		if p.running == 0 || !slices.ContainsFunc(p.waiting, couldGrow) {
			worst = r
		}
	}
	return worst
}

func compare(a, b *request) int {
	return cmp.Or(cmp.Compare(a.hold.user.held, b.hold.user.held), cmp.Compare(b.hold.size, a.hold.size))
}

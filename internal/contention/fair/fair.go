// Package fair shares a capacity, such as slots or bytes, among users whose jobs
// can't be pre-empted. Since nothing can be taken back, it decides by what each
// grant leaves free:
//
//   - An eighth of the capacity is kept for users who hold little, so a small job
//     does not wait for heavy users.
//   - Any other user leaves that eighth, and a third of what they hold. Alone they
//     get about two thirds of the capacity, and the next gets three quarters of the rest.
//   - A user with no job running leaves only a thirteenth of what they hold, so that one
//     of their jobs can finish, however heavy it is and however many wait to grow.
//
// What comes free goes to the waiting user who holds least.
package fair

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// The errors with which a request is refused, besides the cause of its context's end.
var (
	// ErrQueueFull means that too many jobs are waiting already.
	ErrQueueFull = errors.New("too many jobs are waiting")
	// ErrTooLarge means that the job would be heavier than [Pool.Largest].
	ErrTooLarge = errors.New("the job needs more than one user may hold")
	// ErrDeadlock means that the jobs which could make room are all waiting for room too.
	ErrDeadlock = errors.New("the jobs under way together need more than there is")

	errReleased = errors.New("the job has ended")
)

// Options describe a Pool. Only Capacity is required.
type Options struct {
	// Capacity is what all users may hold together.
	Capacity int64
	// Small is how much a user may hold and still draw on the part that is kept
	// back. The default is 1, and it is lowered to a quarter of Capacity.
	Small int64
	// PerUser, if set, is the most that one user may hold, however much is idle.
	PerUser int64
	// Queue is how many jobs may wait to start, a quarter of them for one user. As
	// many again may wait if each is its user's only one. The default is 256.
	Queue int
}

// Pool is a capacity and its queue. It is safe for concurrent use.
type Pool struct {
	options          Options
	reserve, largest int64

	mu      sync.Mutex
	free    int64
	users   map[string]*user // those who have a job or wait to start one
	running int              // jobs that have started, and are not waiting to grow
	waiting []*request       // in order of arrival
}

type user struct {
	name            string
	held            int64
	jobs            int // those started and those queued
	running, queued int
}

// New makes a pool with all of its capacity free.
func New(o Options) *Pool {
	o.Small = max(min(o.Small, o.Capacity/4), 1)
	o.PerUser = cmp.Or(o.PerUser, o.Capacity)
	o.Queue = cmp.Or(o.Queue, 256)
	p := &Pool{options: o, reserve: max((o.Capacity+7)/8, o.Small), free: o.Capacity, users: map[string]*user{}}
	shared := o.Capacity - p.reserve
	p.largest = min(max(shared-shared/13, o.Small), o.PerUser) // That fits in an empty pool.
	return p
}

// Capacity is that of the pool's Options.
func (p *Pool) Capacity() int64 { return p.options.Capacity }

// Largest is the weight of the heaviest job that the pool accepts.
func (p *Pool) Largest() int64 { return p.largest }

// Load gives how much is held, and how many requests are waiting.
func (p *Pool) Load() (held int64, waiting int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.options.Capacity - p.free, len(p.waiting)
}

// Hold is what one job has of a pool. It is safe for concurrent use.
type Hold struct {
	pool *Pool
	user *user

	// These are guarded by the pool's mutex.
	size              int64
	waits             int // how many of its requests are waiting
	started, released bool
}

// Acquire starts a job of weight n for who, once there is room. The caller must release it.
func (p *Pool) Acquire(ctx context.Context, who string, n int64) (*Hold, error) {
	p.mu.Lock()
	h := p.newHold(who)
	if err := p.await(ctx, h, n); err != nil {
		h.Release()
		return nil, err
	}
	return h, nil
}

// Try is Acquire that gives nil instead of waiting.
func (p *Pool) Try(who string, n int64) *Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.newHold(who)
	if !p.take(h, n) {
		p.release(h)
		return nil
	}
	return h
}

// Grow adds n to the job's weight, once there is room. If it fails, the job keeps
// what it had, and others may be waiting for it to end.
func (h *Hold) Grow(ctx context.Context, n int64) error {
	h.pool.mu.Lock()
	return h.pool.await(ctx, h, n)
}

// TryGrow is Grow that reports false instead of waiting.
func (h *Hold) TryGrow(n int64) bool {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	return h.pool.take(h, n)
}

// Shrink gives back n of the job's weight. The job goes on, even with none.
func (h *Hold) Shrink(n int64) {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.pool.resize(h, -min(n, h.size))
	h.pool.serve()
}

// Release ends the job. After it, Shrink and Release do nothing, and Grow fails.
func (h *Hold) Release() {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.pool.release(h)
	h.pool.serve()
}

func (p *Pool) newHold(who string) *Hold {
	u := p.users[who]
	if u == nil {
		u = &user{name: who}
		p.users[who] = u
	}
	u.jobs++
	return &Hold{pool: p, user: u}
}

func (p *Pool) release(h *Hold) {
	if h.released {
		return
	}
	for i := len(p.waiting) - 1; h.waits > 0; i-- {
		if p.waiting[i].hold == h {
			p.answer(p.waiting[i], errReleased)
		}
	}
	h.released = true
	p.resize(h, -h.size)
	if h.started {
		p.countRunning(h, -1)
	}
	h.user.jobs--
	if h.user.jobs == 0 {
		delete(p.users, h.user.name)
	}
}

func (p *Pool) resize(h *Hold, n int64) {
	h.size += n
	h.user.held += n
	p.free -= n
}

func (p *Pool) countRunning(h *Hold, change int) {
	h.user.running += change
	p.running += change
}

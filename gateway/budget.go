package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
)

// How many bytes of memory a request takes for each byte of what it handles. Decoding and
// encoding JSON make several copies, and the collector is in no hurry to free them.
const (
	bodyFactor  = 12
	stateFactor = 6
	runFactor   = 3 // once its input is stored
)

const (
	// freeWeight is what any request may take without drawing on the budget.
	freeWeight = 1 << 20
	// smallWeight is how much a user may hold, and still not wait for heavier ones.
	smallWeight = 32 << 20
	// maxBodyWait is how long a request waits for its turn. One with a body must have read it within edge.Pace.
	maxBodyWait = 20 * time.Second
)

var errNoMemory = &refusal{
	status: http.StatusServiceUnavailable, code: "server_busy", retryAfter: 5 * time.Second,
	message: "The server is busy with other large requests; try again shortly.",
}

func newBodyBudget(bytes int64) *fair.Pool {
	return fair.New(fair.Options{Capacity: bytes, Small: min(smallWeight, bytes/32), Queue: 1024})
}

// A weigher estimates the memory that a request needs, given the sizes of its thread.
type weigher func(c *call, state, history int64) int64

func readsState(_ *call, state, _ int64) int64 { return stateFactor * state }

// readsHistory is for a request that may name an earlier checkpoint, whose state can be the larger.
func readsHistory(_ *call, state, history int64) int64 { return stateFactor * max(state, history) }

func changesThread(c *call, state, history int64) int64 {
	body := c.Request.ContentLength
	if body < 0 {
		body = maxMessagesBody
	} else if body > maxMessagesBody {
		return 0 // it will be refused unread
	}
	return bodyFactor*body + readsHistory(c, state, history)
}

// load is what a request holds of the budget. The run that it starts shares it.
type load struct {
	hold    *fair.Hold
	weight  int64
	holders atomic.Int32
}

func (l *load) release() {
	if l.holders.Add(-1) == 0 {
		l.hold.Release()
	}
}

// weighed has a request wait until its user's share of the budget has room for it.
func (s *Server) weighed(weigh weigher, h handler) handler {
	return func(c *call) error {
		state, history, err := s.threadSize(c)
		if err != nil {
			return err
		}
		return s.holding(c, weigh(c, state, history), h)
	}
}

// holding calls h once there is room for a weight.
func (s *Server) holding(c *call, weight int64, h handler) error {
	weight = s.drawn(weight)
	if weight == 0 {
		return h(c)
	}
	waiting, cancel := context.WithTimeoutCause(c.ctx, maxBodyWait, errNoMemory)
	defer cancel()
	hold, err := s.bodies.Acquire(waiting, c.user.ID, weight)
	if errors.Is(err, fair.ErrQueueFull) {
		return errNoMemory
	} else if err != nil {
		return err
	}
	c.load = &load{hold: hold, weight: weight}
	c.load.holders.Add(1)
	defer c.load.release()
	return h(c)
}

// drawn is how much of a weight comes from the budget. The heaviest request still leaves
// its user room for a second, so that they can read a thread while it has a run.
func (s *Server) drawn(weight int64) int64 {
	return min(max(0, weight-freeWeight), s.bodies.Largest()*2/5)
}

func (s *Server) threadSize(c *call) (state, history int64, err error) {
	id := cmp.Or(c.thread.ID, c.param("thread_id"))
	if id == "" {
		return 0, 0, nil
	}
	return s.app.Threads.Size(c.ctx, agent.ThreadKey{UserID: c.user.ID, ThreadID: id})
}

// carry keeps what a run needs of its request's load until the run ends, and gives the rest back.
func (s *Server) carry(c *call, run *runs.Run) {
	l := c.load
	if l == nil {
		return
	}
	if state, _, err := s.app.Threads.Size(c.ctx, agent.ThreadKey{UserID: c.user.ID, ThreadID: run.Record().ThreadID}); err == nil {
		l.hold.Shrink(max(0, l.weight-s.drawn(runFactor*state)))
	}
	l.holders.Add(1)
	go func() {
		<-run.Done()
		l.release()
	}()
}

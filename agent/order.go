package agent

import (
	"context"
	"errors"
)

// turnTaking makes the calls of one reply wait for each other as readers and writers of a lock
// do, in the order given: an Ordered call follows all earlier calls, and any other call follows
// the earlier Ordered ones.
type turnTaking struct {
	lastOrdered *ticket
	since       []*ticket // the calls after lastOrdered
}

// ticket is one call's place in the order.
type ticket struct {
	after []*ticket
	done  chan struct{}
	// unsettled says that the call ended with no result. It may be read once done is closed.
	unsettled bool
}

func (t *turnTaking) next(ordered bool) *ticket {
	call := &ticket{done: make(chan struct{})}
	if t.lastOrdered != nil {
		call.after = []*ticket{t.lastOrdered}
	}
	if ordered {
		call.after = append(call.after, t.since...)
		t.lastOrdered, t.since = call, nil
	} else {
		t.since = append(t.since, call)
	}
	return call
}

// wait returns when it is the call's turn. If a call before it has no result, as when it waits
// for a person, this one is held: its hooks may ask their own questions, but its tool must not run.
func (t *ticket) wait(ctx context.Context) (held bool, err error) {
	for _, earlier := range t.after {
		select {
		case <-earlier.done:
			held, err = held || earlier.unsettled, ctx.Err()
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
	return held, err
}

// finish lets the calls that follow go on.
func (t *ticket) finish(held bool, err error) {
	t.unsettled = held || err != nil && !errors.Is(err, ErrStop)
	close(t.done)
}

package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	// askLimit is longer than the database takes to give up on a silent node, so that
	// a question to one ends by finding it gone.
	askLimit = 20 * time.Second
	// lingeringAskLimit is for a question that has a fair answer without a reply.
	lingeringAskLimit = 5 * time.Second
)

// askAll returns the first node that has a reply to q, or a nil reply.
func (r *Runner) askAll(ctx context.Context, limit time.Duration, q question) (store.Node, *reply, error) {
	brief, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var failure error
	for said, err := range r.store.AskAll(brief, topic, q.encode()) {
		if err == nil {
			reply, err := decodeReply(said.Body)
			return said.Node, reply, err
		}
		failure = unanswered(ctx, err)
	}
	return 0, nil, failure
}

func unanswered(ctx context.Context, err error) error {
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: another node did not answer in time", record.ErrUnavailable)
	}
	return cmp.Or(ctx.Err(), err)
}

// remote is a run on another node. It is not safe for concurrent use.
type remote struct {
	runner *Runner
	node   store.Node
	record record.Run
}

// ask returns the node's reply or, if the run is no longer there, where it is now.
func (r *remote) ask(ctx context.Context, q question) (*reply, Handle, error) {
	q.Thread, q.Run = threadOf(r.record), r.record.ID
	brief, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	body, err := r.runner.store.Ask(brief, r.node, topic, q.encode())
	switch {
	case err != nil && !errors.Is(err, store.ErrGone):
		return nil, nil, unanswered(ctx, err)
	case len(body) == 0:
		moved, err := r.runner.Find(ctx, q.Thread, q.Run)
		return nil, moved, err
	}
	reply, err := decodeReply(body)
	return reply, nil, err
}

func (r *remote) Record() record.Run { return r.record }

func (r *remote) Cancel(ctx context.Context, rollback bool) (bool, error) {
	q := question{Verb: verbCancel, Strategy: Interrupt}
	if rollback {
		q.Strategy = Rollback
	}
	switch reply, moved, err := r.ask(ctx, q); {
	case err != nil:
		return false, err
	case moved != nil:
		return moved.Cancel(ctx, rollback)
	default:
		return !reply.Refused, nil
	}
}

func (r *remote) Wait(ctx context.Context) (Result, error) {
	for {
		switch reply, moved, err := r.ask(ctx, question{Verb: verbWait}); {
		case err != nil:
			return Result{}, err
		case moved != nil:
			return moved.Wait(ctx)
		case reply.Ended:
			return Result{reply.Record.Failure, reply.Values}, nil
		}
	}
}

func (r *remote) Follow(lastID string) Stream {
	return &remoteStream{run: r, reader: rand.Text(), lastID: lastID}
}

// remoteStream asks for each batch of events when it has passed on the last, so a
// slow client costs the database nothing.
type remoteStream struct {
	run            *remote
	reader, lastID string
	moved          Stream // takes over when the node no longer has the run
}

func (s *remoteStream) Next(ctx context.Context, patience time.Duration) ([]Event, bool, error) {
	if s.moved != nil {
		return s.moved.Next(ctx, patience)
	}
	reply, moved, err := s.run.ask(ctx, question{Verb: verbRead, Reader: s.reader, LastID: s.lastID, Patience: patience})
	if err != nil {
		return nil, false, err
	}
	if moved != nil {
		s.moved = moved.Follow(s.lastID)
		return nil, false, nil
	}
	events := make([]Event, len(reply.Events))
	for i, e := range reply.Events {
		events[i], s.lastID = Event{ID: e.ID, Name: e.Name, Data: e.Data}, e.ID
	}
	return events, reply.Ended, nil
}

func (s *remoteStream) Close() {
	if s.moved != nil {
		s.moved.Close()
		return
	}
	go func() { // the bookmark expires if this is lost
		ctx, cancel := context.WithTimeout(context.Background(), lingeringAskLimit)
		defer cancel()
		_, _ = s.run.runner.store.Ask(ctx, s.run.node, topic, question{Verb: verbLeave, Reader: s.reader}.encode())
	}()
}

func decodeReply(body []byte) (*reply, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return nil, fmt.Errorf("another node's reply: %w", err)
	}
	if r.Error != "" {
		return nil, errors.New("on another node: " + r.Error)
	}
	return &r, nil
}

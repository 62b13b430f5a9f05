package bash

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
)

// pollWait is how long the shell waits for a busy program, unless it asks for longer. Its one thread does nothing else meanwhile.
const pollWait = 5 * time.Millisecond

// The statuses of a program that could not be run, and of one that the system has ended, as for want of memory.
const (
	notFound = 127
	killed   = 137
)

// programs carries messages between the shell of one command line and the programs that it runs.
// Their calls end with the shell's, and share its limits on time, memory and HTTP.
type programs struct {
	run     runProgram
	held    atomic.Int64
	http    internalapi.HTTPUse
	clock   internalapi.Clock
	running map[int64]*program // which only the shell's call uses
	asked   chan struct{}      // Some program has a request, so the shell should not wait for another.
	calls   sync.WaitGroup
}

// runProgram gives the status of a program in the guest that the shell names, even with an error.
type runProgram func(ctx context.Context, guest string) (status int64, err error)

func newPrograms(run runProgram) *programs {
	return &programs{run: run, running: map[int64]*program{}, asked: make(chan struct{}, 1)}
}

func (ps *programs) relay(send func(context.Context, []byte) ([]byte, error)) internalapi.Relay {
	return internalapi.Relay{Send: send, Held: &ps.held, HTTP: &ps.http, Clock: &ps.clock}
}

// program is one run. It waits for the reply to each request, so neither channel ever holds two.
type program struct {
	requests, replies chan []byte
	asked             chan<- struct{}
	stop              context.CancelFunc
}

// answer takes a message from the shell. ctx is that of the shell's call.
func (ps *programs) answer(ctx context.Context, message []byte) ([]byte, error) {
	head, data := relay.Cut(message)
	p := ps.running[head.Number]
	switch {
	case head.Kind == relay.Start && p == nil && len(ps.running) < transcript.MaxProcesses:
		p = ps.start(ctx, string(data))
		ps.running[head.Number] = p
	case head.Kind == relay.Start:
		return nil, transcript.ErrProcesses
	case p == nil:
		return nil, errors.New("no such program is running")
	case head.Kind == relay.Stop:
		p.stop()
		delete(ps.running, head.Number)
		return nil, nil
	case head.Kind == relay.Reply:
		select {
		case p.replies <- bytes.Clone(data):
		default:
			return nil, errors.New("the program has a reply already")
		}
	}
	select {
	case request := <-p.requests:
		return request, nil
	case <-ps.asked:
	case <-time.After(max(pollWait, time.Duration(head.FD)*time.Millisecond)):
	}
	return nil, nil
}

func (ps *programs) start(ctx context.Context, guest string) *program {
	ctx, stop := context.WithCancel(ctx)
	p := &program{make(chan []byte, 1), make(chan []byte, 1), ps.asked, stop}
	ps.calls.Go(func() {
		status, err := ps.run(internalapi.WithRelay(ctx, ps.relay(p.ask)), guest)
		end := relay.Head{Kind: relay.Exited, Number: status}.With(nil)
		if err != nil {
			end = relay.Head{Kind: relay.Failed, Number: status}.With([]byte(err.Error()))
		}
		select {
		case p.requests <- end:
		case <-ctx.Done():
		}
	})
	return p
}

// ask takes a request from the program, and waits for the shell's reply.
func (p *program) ask(ctx context.Context, request []byte) ([]byte, error) {
	select {
	case p.requests <- bytes.Clone(request):
	case <-ctx.Done():
	}
	select {
	case p.asked <- struct{}{}:
	default:
	}
	select {
	case reply := <-p.replies:
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// close ends the programs that the shell has left running.
func (ps *programs) close() {
	for _, p := range ps.running {
		p.stop()
	}
	ps.calls.Wait()
}

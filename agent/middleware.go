package agent

import (
	"context"
	"errors"
)

// Middleware is a set of hooks into the loop, all optional. Hooks of one kind run in
// the chain's order; of those that wrap, the first is the outermost. One value serves
// many runs at once, so keep what belongs to a run in [Local] or in a [Field].
//
// What a hook returns decides how the run goes on:
//
//	nil                      continue
//	ErrStop                  interrupt: the run ends normally, here
//	the error of Run.Suspend wait for a person's answer
//	any other error          the run fails
//
// A panic counts as an error.
type Middleware struct {
	// Name is unique in a chain, and lets others be placed before or after this one.
	Name string
	// Instructions are added to the system text of every request.
	Instructions string
	// Tools are given to the agent along with its own.
	Tools []Tool

	// BeforeRun runs at the start of every run, resumed ones too, with the input already
	// in the state. If it fails, nothing is stored.
	BeforeRun func(ctx context.Context, run *Run) error
	// BeforeModel runs before each request is built from the state.
	BeforeModel func(ctx context.Context, run *Run) error
	// WrapModel may change a request, which leaves the state as it is, and may call
	// next any number of times.
	WrapModel func(ctx context.Context, run *Run, req Request, next ModelFunc) (Message, error)
	// AfterModel may change a reply, which joins the state after the last of these hooks.
	AfterModel func(ctx context.Context, run *Run, reply *Message) error
	// WrapTool runs around each well-formed call, concurrently with the reply's other
	// calls unless one is [Tool.Ordered]. A Result returned along with ErrStop is kept.
	WrapTool func(ctx context.Context, call Call, next ToolFunc) (Result, error)
	// AfterRun runs when the turn is over, and not if it failed or is suspended.
	AfterRun func(ctx context.Context, run *Run) error
}

// ModelFunc asks the rest of the chain, and then the model, for a reply.
type ModelFunc func(ctx context.Context, req Request) (Message, error)

var (
	// ErrStop, returned by a hook or a tool, ends the run normally after this step.
	ErrStop = errors.New("the run was stopped")
	// ErrSuspended is what [Run.Suspend] returns until it has an answer. A hook that
	// handles errors from next must pass this one and ErrStop on.
	ErrSuspended = errors.New("the run is waiting for an answer")
)

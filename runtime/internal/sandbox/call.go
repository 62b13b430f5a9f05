package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	extism "github.com/extism/go-sdk"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

const (
	// fuelPerTick is about a tenth of a millisecond of ordinary code.
	fuelPerTick = 1 << 21
	// interpreterFuel is the same for an Interpreter. Each of its instructions is a turn of one
	// loop, and so pays for as much as the longest of them does.
	interpreterFuel = 8 * fuelPerTick
	// maxStack is the limit on a guest's stack, in bytes.
	maxStack = 16 << 20
	// interpreterStack is an Interpreter's limit on its real stack. With less, Python would meet it
	// before its own limit of 1,000 calls.
	interpreterStack = 2 * maxStack
	// timeSlice is how long a guest runs before it lets other goroutines go first.
	timeSlice = time.Millisecond
	// keptStack is the largest stack that an instance keeps for its next call. Only
	// what is beyond it counts toward the memory limit, so no call's limit depends
	// on the call before.
	keptStack = 256 << 10
	// reserveStep is how much more a call reserves than it needs, so that few reserve twice.
	reserveStep = 256 << 10
	// maxPrinted is how much a call may print and log before it fails, and
	// keptPrinted how much of what it prints is kept.
	maxPrinted  = 4 << 20
	keptPrinted = 16 << 10
)

var (
	errStackOverflow    = stackOverflow(maxStack)
	errInterpreterStack = stackOverflow(interpreterStack)
	errOutsideMemory    = errors.New("an import was given a range outside the guest's memory")
	errUncaught         = errors.New("the guest threw an exception, and did not catch it")
)

func stackOverflow(limit int64) error {
	return fmt.Errorf("stack overflow: over the limit of %s", mebibytes(limit))
}

// call is all the state of one call outside the guest's memory and globals. It is
// made new for each, so none of it can reach the next. It is also the context that
// wazero hands to every import.
type call struct {
	context.Context
	instance *instance
	export   export // the one that is running
	host     Host
	frame    *Frame // nil unless the guest is an Interpreter

	held, reserved int64 // bytes that the call holds, and that the budget has given it
	stack          int64 // the part of held that is stack
	refusal        error // why the last memory.grow was refused
	fault          error // why an import ended the call
	sliceStart     time.Time

	clock *internalapi.Clock
	epoch time.Time // by that clock, and zero until the guest asks the time

	shared *atomic.Int64 // counts held with that of other calls, if it is not nil

	opened map[uint32]bool // descriptors that the call has opened, and not closed

	printed []byte
	volume  int // of printing and logging

	extismState
}

// Value hides the caller's values from wazero, and gives go-sdk's bindings the one they need.
func (c *call) Value(key any) any {
	if key == extism.PluginCtxKey("plugin") {
		return c.instance.plugin
	}
	return nil
}

// run calls a handler: an export, with zeros for any parameters that it has, or one of an Interpreter's.
func (in *instance) run(ctx context.Context, name string, input []byte, host Host) (Result, error) {
	c := &call{Context: ctx, instance: in, host: host, shared: host.SharedMemory(ctx)}
	defer c.finish()
	if err := c.hold(int64(len(in.memory.Bytes()) + len(input) + blockOverhead)); err != nil {
		return Result{}, err
	}
	in.call = c
	if interpreter := in.guest.config.Interpreter; interpreter != nil {
		c.frame = &Frame{call: c}
		return interpreter.Enter(c.frame, name, input)
	}
	c.inputAt, c.input = c.arena.lend(input), input
	code, err := c.invoke(name)
	if err != nil && !errors.Is(err, ErrExited) {
		return Result{}, err
	}
	return Result{Code: int32(code), Output: c.output, Error: c.errorText}, nil
}

// invoke calls an export, and gives its first result.
func (c *call) invoke(name string, args ...uint64) (uint64, error) {
	in := c.instance
	e, ok := in.exports[name]
	if !ok {
		var err error
		e, err = newExport(in.module.ExportedFunction(name))
		if err != nil {
			return 0, err
		}
		in.exports[name] = e
	}
	definition := in.guest.exports[name]
	stack := make([]uint64, max(1, len(definition.ParamTypes()), len(definition.ResultTypes())))
	copy(stack, args)
	outer := c.export
	c.export = e
	err := e.CallWithStack(c, stack)
	c.export = outer
	if e.stackSize() > keptStack {
		delete(in.exports, name)
	}
	if err == nil && in.thrown != nil && uint32(in.thrown.Get()) != 0 {
		err = errUncaught
	}
	if in.exited && c.fault == nil {
		return 0, ErrExited
	} else if err != nil {
		return 0, c.explain(err)
	}
	return stack[0], nil
}

func (c *call) finish() {
	in := c.instance
	in.call = nil
	in.changedDescriptors = in.changedDescriptors || len(c.opened) > 0
	_ = c.host.Reserve(c.Context, -c.reserved) // Giving back can't fail.
	c.release(c.held)
	if len(c.printed) > 0 {
		c.host.Log(slog.LevelInfo, c.printed)
	}
}

// explain gives the cause of a trap.
func (c *call) explain(trap error) error {
	switch {
	case c.Err() != nil:
		return c.Err()
	case c.refusal != nil: // A guest that runs out of memory traps in its own way.
		return c.refusal
	case c.fault != nil:
		trap = c.fault
	default:
		trap = engineError{trap}
	}
	if len(c.errorText) > 0 {
		return fmt.Errorf("%s: %w", Excerpt(c.errorText), trap)
	} else if len(c.printed) > 0 {
		return fmt.Errorf("%w; it printed: %s", trap, Excerpt(c.printed))
	}
	return trap
}

// fail ends the call from within an import.
func (c *call) fail(err error) {
	c.fault = err
	panic(err) // wazero unwinds the guest, and returns from the call.
}

func (c *call) checkDeadline() {
	if err := c.Err(); err != nil {
		c.fail(err)
	}
}

// hold counts n more bytes, or fewer, toward the memory limit and the budget.
func (c *call) hold(n int64) error {
	g := c.instance.guest
	if n > g.config.Memory-c.held {
		return g.errMemoryLimit()
	}
	if held := c.held + n; held > c.reserved {
		more := held - c.reserved + reserveStep
		if err := c.host.Reserve(c.Context, more); err != nil {
			return err
		}
		c.reserved += more
	}
	if c.shared != nil && c.shared.Add(n) > g.config.Memory && n > 0 {
		c.shared.Add(-n)
		return g.errMemoryLimit()
	}
	c.held += n
	return nil
}

// release stops counting n bytes toward the memory limit.
func (c *call) release(n int64) {
	c.held -= n
	if c.shared != nil {
		c.shared.Add(-n)
	}
}

func (c *call) mustHold(n int64) {
	if err := c.hold(n); err != nil {
		c.fail(err)
	}
}

// tick runs whenever the guest's fuel is spent, after the deadline was checked.
// Go's scheduler and collector can't stop compiled WebAssembly, so this is also
// their chance to run.
func (c *call) tick(stack []uint64) {
	fuel, most, overflow := uint64(fuelPerTick), int64(maxStack), errStackOverflow
	if c.frame != nil {
		fuel, most, overflow = interpreterFuel, interpreterStack, errInterpreterStack
	}
	if size := c.export.stackSize(); size > most {
		c.fail(overflow)
	} else if more := size - keptStack - c.stack; more > 0 {
		c.mustHold(more)
		c.stack += more
	}
	if now := time.Now(); c.sliceStart.IsZero() {
		c.sliceStart = now
	} else if now.Sub(c.sliceStart) > timeSlice {
		c.flush()
		yield()
		c.sliceStart = time.Time{}
	}
	stack[0] = fuel
}

// yield lets other goroutines go first, unless a processor is idle and can run them. Gosched
// would then wake a thread for nothing, and might move the guest to a core with a cold cache.
func yield() {
	load := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/gomaxprocs:threads"}}
	metrics.Read(load)
	if load[0].Value.Uint64()+load[1].Value.Uint64() >= load[2].Value.Uint64() {
		runtime.Gosched()
	}
}

func (c *call) sleep(nanoseconds int64) {
	c.flush()
	timer := time.NewTimer(time.Duration(nanoseconds))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-c.Done():
		c.fail(c.Err())
	}
}

var errTooMuchOutput = errors.New("over the limit of 4 MiB of printing and logging in one call")

// emit counts one write to the log or to standard output.
func (c *call) emit(text []byte) {
	const perWrite = 16 // so that empty ones count too
	c.volume += perWrite + len(text)
	if c.volume > maxPrinted {
		c.fail(errTooMuchOutput)
	}
}

// guestBytes gives a part of the guest's memory, or ends the call.
func (c *call) guestBytes(pointer, length uint64) []byte {
	memory := c.instance.memory.Bytes()
	start := uint64(uint32(pointer))
	end := start + uint64(uint32(length))
	if end > uint64(len(memory)) {
		c.fail(errOutsideMemory)
	}
	return memory[start:end]
}

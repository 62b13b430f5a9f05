// Package proc is what the shell's commands have in place of an operating system:
// arguments, streams, a current folder, files, and a way to run another command.
//
// A command is a function. It ends by returning, or from any depth by [Proc.Exit],
// which is also how a failed write or a cancellation ends it.
package proc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The guest can't read the host's.
)

// Command is a program's main.
type Command func(*Proc)

// System is shared by all the processes of one command line.
type System struct {
	// Find gives the command for a name, which for an unknown one says so.
	Find func(name string) Command

	pipes   map[string]*pipeEnd // by path
	unread  map[io.Writer]int   // bytes written to pipes after their readers left
	madeTmp bool
	modes   modes
}

// Proc is one run of a command.
type Proc struct {
	*System
	Ctx  context.Context
	Name string
	Args []string // without the name
	Dir  string
	// Env gives the environment as NAME=value.
	Env            func() []string
	Stdin          io.Reader // may be nil
	Stdout, Stderr io.Writer
	// Status is the exit status so far.
	Status int

	out  *bufio.Writer
	zone *time.Location
}

// Statuses that a shell gives for the signals that we have none of.
const (
	BrokenPipe = 141
	Terminated = 143
)

type exit struct{}

// Run runs a command to its end, and gives its status.
func (p *Proc) Run(command Command) int {
	untilExit(func() { command(p) })
	untilExit(p.Flush)
	if p.System != nil {
		_ = p.SaveModes() // rm must work in a full folder, and chmod reports its own failure.
	}
	return p.Status
}

func untilExit(do func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (exit{}) {
			panic(cause)
		}
	}()
	do()
}

// Child gives a process that inherits all of p, for the caller to change and Start.
func (p *Proc) Child(argv ...string) *Proc {
	p.Flush()
	child := *p
	child.Name, child.Args, child.Status, child.out, child.zone = argv[0], argv[1:], 0, nil, nil
	return &child
}

// Start runs the command that p is named for.
func (p *Proc) Start() int { return p.Run(p.Find(p.Name)) }

// Exit ends the command.
func (p *Proc) Exit(status int) {
	p.Status = status
	panic(exit{})
}

// Failf reports a fault, and sets the status with which the command will end.
func (p *Proc) Failf(status int, format string, args ...any) {
	p.Flush()
	fmt.Fprintf(p.Stderr, "%s: %s\n", p.Name, fmt.Sprintf(format, args...))
	p.Status = status
}

// Fatalf reports a fault and exits.
func (p *Proc) Fatalf(status int, format string, args ...any) {
	p.Failf(status, format, args...)
	p.Exit(status)
}

// Unsupported refuses something that the real command would do.
func (p *Proc) Unsupported(format string, args ...any) {
	p.Fatalf(2, "%s is not supported in this sandbox", fmt.Sprintf(format, args...))
}

// Check exits if the command has been cancelled. Any loop that may not end calls it.
func (p *Proc) Check() {
	if p.Ctx.Err() != nil {
		p.Exit(Terminated)
	}
}

// Getenv gives a variable of the environment, or "".
func (p *Proc) Getenv(name string) string {
	for _, pair := range p.Env() {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// InBytes reports whether the locale is C, in which each byte is a character.
func (p *Proc) InBytes() bool {
	settings := map[string]string{}
	for _, pair := range p.Env() {
		if name, value, _ := strings.Cut(pair, "="); name == "LANG" || strings.HasPrefix(name, "LC_") {
			settings[name] = value
		}
	}
	locale := cmp.Or(settings["LC_ALL"], settings["LC_CTYPE"], settings["LANG"])
	return locale == "C" || locale == "POSIX"
}

// hoursWest is a zone such as CST-8.
var hoursWest = regexp.MustCompile(`^([A-Za-z]{3,5})([-+]?\d\d?)$`)

// Zone is the time zone that TZ names.
func (p *Proc) Zone() *time.Location {
	if p.zone != nil {
		return p.zone
	}
	name := p.Getenv("TZ")
	var err error
	if m := hoursWest.FindStringSubmatch(name); m != nil {
		hours, _ := strconv.Atoi(m[2]) // The pattern allows only a number.
		p.zone = time.FixedZone(m[1], -3600*hours)
	} else if p.zone, err = time.LoadLocation(name); err != nil {
		p.Unsupported("the time zone %s", name)
	}
	return p.zone
}

const bufferSize = 16 << 10

// Out is standard output, buffered. A write that fails exits.
func (p *Proc) Out() *bufio.Writer {
	if p.out == nil {
		p.out = bufio.NewWriterSize(p.Checked(p.Stdout), bufferSize/4)
	}
	return p.out
}

// Print writes each text to Out.
func (p *Proc) Print(texts ...string) {
	out := p.Out()
	for _, text := range texts {
		if len(text) == 1 {
			_ = out.WriteByte(text[0])
		} else if text != "" {
			_, _ = out.WriteString(text)
		}
	}
}

// Printf writes to Out.
func (p *Proc) Printf(format string, args ...any) { fmt.Fprintf(p.Out(), format, args...) }

// Flush empties Out.
func (p *Proc) Flush() {
	if out := p.out; out != nil {
		p.out = nil // so that what failed is not tried again
		out.Flush()
		p.out = out
	}
}

// Checked gives a writer that exits where w would fail.
func (p *Proc) Checked(w io.Writer) io.Writer { return checked{p, w} }

type checked struct {
	p *Proc
	w io.Writer
}

func (c checked) Write(data []byte) (int, error) {
	p := c.p
	p.Check()
	_, err := c.w.Write(data)
	if err == nil || p.fitsInPipe(err, c.w, len(data)) {
		return len(data), nil
	}
	p.out = nil
	if errors.Is(err, io.ErrClosedPipe) {
		p.Exit(BrokenPipe)
	}
	p.Check()
	p.Fatalf(1, "write error: %s", Reason(err))
	return 0, err
}

// Yielding gives a context that now and then lets other goroutines and timers run
// when it is consulted. WebAssembly has one thread, and nothing preempts it.
func Yielding(ctx context.Context) context.Context { return &yielding{Context: ctx} }

type yielding struct {
	context.Context
	asked uint8
}

func (y *yielding) yield() {
	y.asked++
	if y.asked == 0 {
		runtime.Gosched()
	}
}

func (y *yielding) Err() error {
	y.yield()
	return y.Context.Err()
}

func (y *yielding) Done() <-chan struct{} {
	y.yield()
	return y.Context.Done()
}

package bash

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
)

const (
	skillsMount = "/mnt/skills"
	// maxCommand is under the 128 KiB that Linux allows for one argument.
	maxCommand = 120 << 10
	// maxCommands may run at once, as in the wasm provider.
	maxCommands = 64
	// drainTime is how long output is awaited from processes that have been killed.
	drainTime = 2 * time.Second
)

// native is what the providers that start real processes share.
type native struct {
	builtin.Options
	timeout time.Duration
	slots   *fair.Pool
	closed  context.Context
	stop    context.CancelFunc
}

func newNative(common builtin.Options, o Options) (n native, err error) {
	common.DataDir, err = filepath.Abs(common.DataDir)
	if err == nil && common.SkillsDir != "" {
		common.SkillsDir, err = filepath.Abs(common.SkillsDir)
	}
	n = native{Options: common, timeout: o.Timeout, slots: fair.New(fair.Options{Capacity: maxCommands, Queue: 1024})}
	n.closed, n.stop = context.WithCancel(context.Background())
	return n, err
}

// job is one command line on its way through a native provider.
type job struct {
	user, command, userData string
	output                  *transcript.Transcript
	// stop ends the job's context, with a reason for the model.
	stop context.CancelCauseFunc
}

// supervise gives a job its turn and its deadline, and words its outcome. execute returns
// soon after its context ends, when none of the job's processes is left.
func (n native) supervise(ctx context.Context, thread agent.ThreadKey, command string, execute func(context.Context, job) error) (agent.Result, error) {
	if len(command) > maxCommand {
		return failed(fmt.Sprintf("the command is over the limit of %d KiB; write it to a file, and run that", maxCommand>>10)), nil
	}
	queued, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(n.closed, func() { stop(errors.New("stopped, as the server is shutting down")) })()
	slot, err := n.slots.Acquire(queued, thread.UserID, 1)
	if err != nil {
		return builtin.Failed(builtin.ErrNoRoom), ctx.Err()
	}
	defer slot.Release()
	limited, cancel := context.WithTimeoutCause(queued, n.timeout, transcript.ErrTime(n.timeout))
	defer cancel()

	j := job{user: thread.UserID, command: command, userData: filesOf(n.DataDir, thread).HostDir(), stop: stop}
	j.output = &transcript.Transcript{Stop: stop, Mask: func(text string) string { return n.mask(j.userData, text) }}
	err = execute(limited, j)
	status, stopped := 0, context.Cause(limited)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
		if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
			status = 128 + int(wait.Signal())
		}
	} else if err != nil && stopped == nil && !errors.Is(err, exec.ErrWaitDelay) {
		n.Logger.Error("bash could not be run", "error", err)
		stopped = errors.New("the command could not be run; the server's log has the cause")
	}
	if ctx.Err() != nil {
		return agent.Result{}, ctx.Err()
	}
	return agent.Result{Text: j.output.Text(status, stopped), IsError: stopped != nil}, nil
}

// mask puts the model's names in the place of the host's, by which a real program may know a folder.
func (n native) mask(userData, text string) string {
	var pairs []string
	for _, folder := range [][2]string{{userData, threadfiles.Mount}, {n.SkillsDir, skillsMount}} {
		if resolved, err := filepath.EvalSymlinks(folder[0]); err == nil && folder[0] != "" {
			pairs = append(pairs, filepath.ToSlash(resolved), folder[1], filepath.ToSlash(folder[0]), folder[1])
		}
	}
	// A folder named /skills must not match within /mnt/skills.
	return strings.NewReplacer(append(pairs, skillsMount, skillsMount)...).Replace(text)
}

func (n native) close() error {
	n.stop()
	return nil
}

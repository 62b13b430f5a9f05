package bash

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// host runs a command line as the server's user, with nothing to confine it.
// The model's paths are replaced in its text, and put back in its output.
type host struct {
	native
	bash string
	env  []string
}

func newHost(common builtin.Options, o Options) (provider, error) {
	n, err := newNative(common, o)
	if err != nil {
		return nil, err
	}
	for _, dir := range []string{n.DataDir, n.SkillsDir} {
		if strings.ContainsAny(filepath.ToSlash(dir), " \t\n\"'`$&|;<>()*?[\\") {
			return nil, fmt.Errorf("the path %q would need quoting in a command line; move that folder", dir)
		}
	}
	h := &host{native: n}
	if h.bash, err = exec.LookPath("bash"); err != nil {
		return nil, fmt.Errorf("%w; install bash, or set sandbox.use to wasm", err)
	}
	// The server's keys are in its environment, so only these are passed on.
	inherited := map[string]string{}
	for _, name := range []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			inherited[name] = value
		}
	}
	h.env = environ(inherited, o.Env)
	n.Logger.Warn("bash runs on this machine with no sandbox: anyone who can chat, and any page or file that the model reads, " +
		"can act as the server's user; set sandbox.use to wasm or bubblewrap to prevent that")
	return h, nil
}

func (h *host) describe() string {
	return "Commands run on the user's own machine, with its programs and its network. Keep to /mnt/user-data. " +
		"That path works in the command line only, so use relative paths within scripts."
}

func (h *host) run(ctx context.Context, thread agent.ThreadKey, command string) (agent.Result, error) {
	return h.supervise(ctx, thread, command, h.execute)
}

func (h *host) execute(ctx context.Context, j job) error {
	paths := strings.NewReplacer(threadfiles.Mount, filepath.ToSlash(j.userData), skillsMount, cmp.Or(filepath.ToSlash(h.SkillsDir), skillsMount))
	// With a pipe of our own, Wait does not wait for background jobs that hold it.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	cmd := exec.CommandContext(ctx, h.bash, "-c", paths.Replace(j.command), "bash")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Join(j.userData, "workspace"), h.env, writer, writer
	killAll := inOwnGroup(cmd)
	cmd.Cancel, cmd.WaitDelay = killAll, drainTime
	err = cmd.Start()
	writer.Close()
	if err != nil {
		return err
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(j.output, reader) // A fault has stopped the job.
	}()
	err = cmd.Wait()
	_ = killAll() // There may be none left.
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	return err
}

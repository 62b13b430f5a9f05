package bash

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/files/confine"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// systemPaths are all that a command sees of the host, read-only. Of /etc, they
// are only what programs need in order to start.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime", "/etc/fonts",
	"/etc/mime.types", "/etc/os-release", "/etc/matplotlibrc",
}

// networkPaths are added with the network: name servers, and public certificates.
var networkPaths = []string{
	"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
}

// bubblewrap runs a command line in new namespaces of every kind. When the first
// process of its PID namespace dies, the kernel kills all the others.
type bubblewrap struct {
	native
	program string
	flags   []string // those that are the same for every thread
	network bool
	bounds  bounds
}

func newBubblewrap(common builtin.Options, o Options) (provider, error) {
	n, err := newNative(common, o)
	if err != nil {
		return nil, err
	}
	b := &bubblewrap{native: n, network: o.Network, bounds: defaultBounds(cmp.Or(n.FileQuota, confine.DefaultFolderSize)), flags: isolation(n.DataDir, o)}
	if b.program, err = exec.LookPath("bwrap"); err != nil {
		return nil, fmt.Errorf("%w; install bubblewrap 0.8 or later, or set sandbox.use to wasm", err)
	}
	trial := exec.Command(b.program, slices.Concat(b.flags, []string{"bash", "-c", ":"})...)
	if output, err := trial.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s; it needs bubblewrap 0.8 or later, bash, and leave to make user namespaces; or set sandbox.use to wasm",
			err, bytes.TrimSpace(output))
	}
	return b, nil
}

func isolation(dataDir string, o Options) []string {
	flags := strings.Fields(`--unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session
		--uid 1000 --gid 1000 --hostname sandbox --clearenv
		--proc /proc --dev /dev --size 67108864 --tmpfs /dev/shm --remount-ro /dev`)
	// A link, not a mount: a command can replace its target, and bwrap would follow that on the host.
	flags = append(flags, "--symlink", threadfiles.Mount+"/"+tmpFolder, "/tmp")
	paths := systemPaths
	if o.Network {
		flags, paths = append(flags, "--share-net"), slices.Concat(paths, networkPaths)
	}
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil && filepath.Dir(path) == "/" {
			flags = append(flags, "--symlink", target, path)
		} else {
			flags = append(flags, "--ro-bind-try", path, path)
		}
	}
	if resolved, err := filepath.EvalSymlinks(dataDir); err == nil && slices.ContainsFunc(paths, func(path string) bool {
		return strings.HasPrefix(resolved, path+"/")
	}) {
		flags = append(flags, "--tmpfs", resolved, "--remount-ro", resolved) // or other threads would show
	}
	for _, pair := range sandboxEnv(o.Env) {
		name, value, _ := strings.Cut(pair, "=")
		flags = append(flags, "--setenv", name, value)
	}
	return flags
}

// tmpFolder is where /tmp leads, as under the wasm provider.
const tmpFolder = ".tmp"

func (b *bubblewrap) describe() string {
	network := "There is no network."
	if b.network {
		network = "The network can be reached."
	}
	return "It runs in a Linux sandbox with the system's programs; look for one, such as python3, with command -v. " +
		network + " Only /mnt/user-data and /tmp can be written."
}

func (b *bubblewrap) run(ctx context.Context, thread agent.ThreadKey, command string) (agent.Result, error) {
	return b.supervise(ctx, thread, command, b.execute)
}

func (b *bubblewrap) execute(ctx context.Context, j job) error {
	memory, err := b.Memory().Acquire(ctx, j.user, leastMemory)
	if err != nil {
		j.stop(builtin.ErrNoRoom)
		return nil
	}
	defer memory.Release()
	folder, err := os.OpenRoot(j.userData)
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = folder.Mkdir(tmpFolder, 0o700) // Whatever is there already will do.
	disk := newDiskWatch(ctx, folder, b.bounds)

	// --die-with-parent is bound to the thread that starts bwrap.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd, first, err := b.start(j, disk.longest)
	if err != nil {
		return err
	}
	defer func() { _ = first.Release() }()
	defer context.AfterFunc(ctx, func() { _ = first.Kill() })()

	watching, stopWatching := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	processes := &processWatch{first: first.Pid, bounds: b.bounds, disk: disk, memory: memory, counted: leastMemory}
	for _, check := range []func() error{processes.check, disk.check} {
		watchers.Go(func() { watch(watching, check, j.stop) })
	}
	err = cmd.Wait()
	_ = first.Kill() // It has died with bwrap, unless bwrap was killed as it started.
	stopWatching()
	watchers.Wait()
	if over := disk.check(); over != nil {
		j.stop(over)
	}
	return err
}

// start gives bwrap, and the first process of the sandbox. That is held back until
// it has its limits. The flags go through a pipe, or the sandbox could read host
// paths from its own command line.
func (b *bubblewrap) start(j job, longestFile int64) (cmd *exec.Cmd, first *os.Process, err error) {
	var flags, info, hold struct{ r, w *os.File }
	for _, pipe := range []*struct{ r, w *os.File }{&flags, &info, &hold} {
		if pipe.r, pipe.w, err = os.Pipe(); err != nil {
			return nil, nil, err
		}
		defer pipe.r.Close()
		defer pipe.w.Close() // which for hold lets the sandbox go on
	}
	cmd = exec.Command(b.program, "--args", "3", "--info-fd", "4", "--block-fd", "5", "bash", "-c", j.command)
	cmd.Env, cmd.Dir, cmd.ExtraFiles = []string{}, "/", []*os.File{flags.r, info.w, hold.r}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.output, j.output, drainTime
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	flags.r.Close()
	info.w.Close()
	_, _ = flags.w.WriteString(strings.Join(b.flagsFor(j.userData), "\x00") + "\x00") // If it fails, so does the next step.
	flags.w.Close()

	var sandbox struct {
		PID int `json:"child-pid"`
	}
	err = json.NewDecoder(info.r).Decode(&sandbox)
	if err == nil && sandbox.PID <= 0 {
		err = errors.New("bwrap named no process")
	}
	if err == nil {
		first, _ = os.FindProcess(sandbox.PID) // On Linux it doesn't fail, and holds on to that process.
		if err = b.bounds.impose(sandbox.PID, longestFile); err != nil {
			_ = first.Kill()
		}
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, nil, fmt.Errorf("starting bwrap: %w", err)
	}
	return cmd, first, nil
}

func (b *bubblewrap) flagsFor(userData string) []string {
	flags := slices.Concat(b.flags, []string{"--bind", userData, threadfiles.Mount})
	if b.SkillsDir != "" {
		flags = append(flags, "--ro-bind-try", b.SkillsDir, skillsMount)
	}
	if b.SkillsDir != "" && b.HiddenSkills != nil {
		for _, folder := range b.HiddenSkills() {
			at := filepath.Join(skillsMount, folder)
			flags = append(flags, "--tmpfs", at, "--remount-ro", at)
		}
	}
	return append(flags, "--remount-ro", "/", "--chdir", threadfiles.Workspace)
}

// impose sets the limits that the kernel keeps for each process, and its descendants.
func (b bounds) impose(pid int, longestFile int64) error {
	for resource, most := range map[int]int64{
		unix.RLIMIT_DATA: b.memory, unix.RLIMIT_FSIZE: longestFile, unix.RLIMIT_CORE: 0, unix.RLIMIT_NOFILE: 1024,
		unix.RLIMIT_NPROC: maxThreads, // which does not bind a server that runs as root
	} {
		var limit unix.Rlimit
		if err := unix.Prlimit(pid, resource, nil, &limit); err != nil {
			return err
		}
		limit.Max = min(limit.Max, uint64(most))
		limit.Cur = limit.Max
		if err := unix.Prlimit(pid, resource, &limit, nil); err != nil {
			return err
		}
	}
	return nil
}

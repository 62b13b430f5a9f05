// Package compilechild compiles a module for the first time in a process of its
// own. wazero's compiler can't be stopped, and a few kilobytes of WebAssembly can
// keep it busy for minutes and make it take gigabytes. A child can be ended.
//
// The child is this same program. This package's init does the work and exits, so the
// program's main never runs there, and needs no call to make it so.
package compilechild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

// childFlag is the child's first argument. The cache's folder, the most memory
// in bytes and the module's size follow, and the module is on standard input.
const childFlag = "--internal-trial-compile"

// exitRefused is the status of a child whose output says why it refuses the module.
const exitRefused = 3

// ErrMemory is, by errors.Is, the failure of a child that met its own limit on memory, or the system's.
var ErrMemory = errors.New("the compiler ran out of memory")

// outOfMemory is ErrMemory in other words.
type outOfMemory struct{ error }

func (outOfMemory) Is(target error) bool { return target == ErrMemory }

// lacksMemory matches what the child says at its limit, and what Go's runtime and mmap say at the system's.
var lacksMemory = regexp.MustCompile(`MiB of memory$|out of memory|cannot allocate memory`)

func init() {
	if len(os.Args) != 5 || os.Args[1] != childFlag {
		return
	}
	memory, _ := strconv.ParseInt(os.Args[3], 10, 64)
	size, _ := strconv.Atoi(os.Args[4])
	if err := compile(os.Args[2], memory, size); err != nil {
		refuse(err)
	}
	syscall.Exit(0) // Under the race detector, os.Exit would first sleep for a second.
}

// self gives the path that starts this program again.
func self() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie" {
				return "", fmt.Errorf("it is a child process of the same program, so deerflow can't be built with -buildmode=%s", s.Value)
			}
		}
	}
	if runtime.GOOS == "linux" {
		const running = "/proc/self/exe" // This stays the running version, even if an upgrade replaces the file.
		if _, err := os.Stat(running); err == nil {
			return running, nil
		}
	}
	return os.Executable()
}

// Run says whether wasm compiles within memory bytes and before ctx ends, and
// leaves the native code in wazero's cache in cacheDir, if that is not empty.
func Run(ctx context.Context, wasm []byte, cacheDir string, memory int64) error {
	program, err := self()
	if err != nil {
		return fmt.Errorf("starting the compiler: %w", err)
	}
	cmd := exec.CommandContext(ctx, program, childFlag, cacheDir, fmt.Sprint(memory), fmt.Sprint(len(wasm)))
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	input, err := cmd.StdinPipe() // It stays open until the child has ended.
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the compiler: %w", err)
	}
	_, _ = input.Write(wasm) // If the child has ended, Wait says why.
	err = cmd.Wait()
	reason, _, _ := strings.Cut(output.String(), "\n")
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == exitRefused && lacksMemory.MatchString(reason):
		return outOfMemory{errors.New(reason)}
	case lacksMemory.MatchString(reason) || err.Error() == "signal: killed": // as the kernel does when it has no memory
		return fmt.Errorf("%w (%w): %s", ErrMemory, err, reason)
	case cmd.ProcessState.ExitCode() == exitRefused:
		return errors.New(reason)
	}
	return fmt.Errorf("the engine could not compile the module (%w): %s", err, reason)
}

// Config is how the sandbox and the child both configure wazero, so that what one
// caches the other finds. cache may be nil.
func Config(cache wazero.CompilationCache) wazero.RuntimeConfig {
	return wazero.NewRuntimeConfig().WithDebugInfoEnabled(false).WithCompilationCache(cache)
}

func compile(cacheDir string, memory int64, size int) error {
	wasm := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, wasm); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1) // The parent is gone.
	}()
	go watchMemory(memory)

	// A broken cache is not the module's fault. The parent will meet the same error, and compile without a cache.
	var cache wazero.CompilationCache
	if cacheDir != "" {
		if opened, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			cache = opened
		}
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 8))
	_, err := wazero.NewRuntimeWithConfig(ctx, Config(cache)).CompileModule(ctx, wasm)
	if _, ofCache := errors.AsType[*fs.PathError](err); err != nil && !ofCache {
		return fmt.Errorf("invalid module: %w", err)
	}
	return nil
}

func watchMemory(limit int64) {
	// The collector works to keep garbage from being the cause, and from being what a small machine runs out for.
	const enough = 2304 << 20
	debug.SetMemoryLimit(min(limit*3/4, enough))
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(sample)
		if sample[0].Value.Uint64()-sample[1].Value.Uint64() > uint64(limit) {
			refuse(fmt.Errorf("module is over a limit: compiling it takes more than %d MiB of memory", limit>>20))
		}
	}
}

func refuse(reason error) {
	fmt.Println(reason)
	os.Exit(exitRefused)
}

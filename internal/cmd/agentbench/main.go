//go:build linux

// Agentbench measures the agent against its four targets, and exits with 1 if
// it misses one. Run it from the repository's root:
//
//	go run ./internal/cmd/agentbench [flags] [cpu] [hooks] [bytes] [memory] [profile]
//
// Every part has the same conversation with the same local model server, which is
// a process of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

var (
	python    = flag.String("python", ".cache/agentbench/bin/python", "a Python with requirements.txt installed, for cpu")
	binary    = flag.String("binary", ".cache/agentbench/deerflow", "the built deerflow, for memory")
	plugin    = flag.String("plugin", ".cache/agentbench/bookmarks", "the built examples/bookmarks, for memory")
	idleHooks = flag.String("hooks", ".cache/agentbench/hooks", "the built testdata/hooks, for hooks")
	rounds    = flag.Int("rounds", 5, "how many times cpu and hooks measure each agent")
)

// A part prints its measurements, and reports whether they meet the target.
type part func(ctx context.Context, modelURL, dir string) (met bool, err error)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "agentbench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names []string) error {
	if len(names) == 0 {
		names = []string{"cpu", "hooks", "bytes", "memory"}
	}
	if names[0] == serveModelCommand {
		return serveModel()
	}
	url, stop, err := startModel(ctx)
	if err != nil {
		return err
	}
	defer stop()
	// Not the system's temporary folder, which may be in memory and sync for free.
	if err := os.MkdirAll(".cache", 0o700); err != nil {
		return err
	}
	var missed error
	for _, name := range names {
		measure := map[string]part{"cpu": measureCPU, "hooks": measureHooks, "bytes": measureBytes, "memory": measureMemory, "profile": profileCPU}[name]
		if measure == nil {
			return fmt.Errorf("there is no part %q; there are cpu, hooks, bytes, memory and profile", name)
		}
		dir, err := os.MkdirTemp(".cache", "agentbench-")
		if err != nil {
			return err
		}
		met, err := measure(ctx, url, dir)
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if !met {
			missed = errors.Join(missed, fmt.Errorf("%s missed its target", name))
		}
	}
	return missed
}

package runtime

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/python"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// startPython is the engine of plugins that are written in Python.
func startPython(ctx context.Context, r *Registry, source Source, files bundle.Files, config sandbox.Config) (*sandbox.Guest, error) {
	supply := pythonpack.SupplyOf(ctx)
	if source.Required || source.RequireHooks {
		supply.Later = nil
	}
	base, err := r.python.acquire(ctx, supply, r.logger)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	secrets := slices.Concat(slices.Sorted(maps.Keys(source.Grant.Secrets)), slices.Sorted(maps.Keys(source.Grant.UserSecrets)))
	return base.Start(ctx, files, secrets, config)
}

// pythonKeeper holds a registry's Python from one Load to the next, so that a plugin
// which fails and is mended does not wait for the interpreter again.
type pythonKeeper struct {
	mu      sync.Mutex
	current *preparation
}

// preparation is one try at getting Python ready. It outlives the Load that began it.
type preparation struct {
	cancel context.CancelFunc
	slow   chan struct{} // closed if there is a download or a compile to wait for
	done   chan struct{} // closed once base and err are set
	base   *python.Base
	err    error

	// The keeper's lock guards these.
	later    func()
	wanted   bool // since the end of the last Load
	reported bool // A plugin has failed with err.
}

// acquire gives the base, which the caller must close.
func (k *pythonKeeper) acquire(ctx context.Context, supply pythonpack.Supply, logger *slog.Logger) (*python.Base, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		if k.current == nil {
			k.current = k.prepare(supply, logger)
		}
		p := k.current
		p.wanted = true
		switch {
		case isClosed(p.done) && p.err != nil:
			p.reported = true
			return nil, &bundle.Problem{
				Rule: bundle.RuleEngine.ID, Message: bundle.RuleEngine.Message, File: bundle.SourceFile, Place: bundle.SourceFile, Fix: p.err.Error(), Err: p.err,
			}
		case isClosed(p.done):
			p.base.Retain()
			return p.base, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case supply.Later != nil && isClosed(p.slow):
			p.later = supply.Later
			return nil, pythonpack.ErrPreparing
		}
		slow := p.slow
		if supply.Later == nil {
			slow = nil
		}
		k.mu.Unlock()
		select {
		case <-p.done:
		case <-slow:
		case <-ctx.Done():
		}
		k.mu.Lock()
	}
}

func (k *pythonKeeper) prepare(supply pythonpack.Supply, logger *slog.Logger) *preparation {
	ctx, cancel := context.WithCancel(context.Background())
	p := &preparation{cancel: cancel, slow: make(chan struct{}), done: make(chan struct{})}
	report, isSlow := supply.Progress, sync.OnceFunc(func() { close(p.slow) })
	if report == nil {
		report = logProgress(logger)
	}
	go func() {
		p.base, p.err = openPython(ctx, supply, logger, func(progress pythonpack.Progress) {
			report(progress)
			isSlow()
		})
		close(p.done)
		k.mu.Lock()
		later := p.later
		k.mu.Unlock()
		if later != nil && ctx.Err() == nil {
			later()
		}
	}()
	return p
}

func openPython(ctx context.Context, supply pythonpack.Supply, logger *slog.Logger, report func(pythonpack.Progress)) (*python.Base, error) {
	pack, err := supply.Ensure(ctx, report)
	if err != nil {
		return nil, err
	}
	compiling := func() { report(pythonpack.Progress{Stage: pythonpack.Compiling}) }
	return python.OpenBase(ctx, pack, compiling, sandboxFunctions(), logger, func() sandbox.Host { return startUpHost(logger) })
}

func logProgress(logger *slog.Logger) func(pythonpack.Progress) {
	const interval = 10 * time.Second
	var stage pythonpack.Stage
	var logged time.Time
	return func(p pythonpack.Progress) {
		if p.Stage != stage || time.Since(logged) >= interval {
			stage, logged = p.Stage, time.Now()
			logger.Info("preparing Python for a plugin", "progress", p.String())
		}
	}
}

// settle ends a Load. It lets go of a Python that no source wanted, and forgets a failure that
// has been reported, so that the next Load tries again.
func (k *pythonKeeper) settle() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.current; p != nil && p.wanted && !p.reported {
		p.wanted = false
	} else {
		k.drop()
	}
}

func (k *pythonKeeper) drop() {
	if p := k.current; p != nil {
		p.cancel()
		<-p.done
		if p.base != nil {
			p.base.Close()
		}
	}
	k.current = nil
}

// close lets go of Python, whoever wanted it.
func (k *pythonKeeper) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.drop()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

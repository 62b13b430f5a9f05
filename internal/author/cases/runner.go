package cases

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// Runner runs cases, one at a time.
type Runner struct {
	registry  *runtime.Registry
	storage   struct{ hostfuncs.Store }   // replaced for each case, under a plugin that stays loaded
	transport struct{ http.RoundTripper } // likewise
	server    standin.Server              // reset for each case
	log       transcript
	logger    *slog.Logger
	loaded    runtime.Source
}

// NewRunner makes a runner, which the caller must close. cacheDir may be empty.
func NewRunner(cacheDir string) (_ *Runner, err error) {
	r := &Runner{}
	r.logger = slog.New(&r.log)
	r.storage.Store = hostfuncs.NewMemoryStore()
	r.registry, err = runtime.New(runtime.Options{CacheDir: cacheDir, Storage: &r.storage, Services: r.server.Services(), Transport: &r.transport, Logger: r.logger})
	return r, err
}

// Close unloads the plugin.
func (r *Runner) Close() error { return r.registry.Close() }

// Outcome is how a case went.
type Outcome struct {
	Case
	// Failure says what went wrong, after its file and line. It is empty for a pass.
	Failure string
	// Log is what the operator would have read.
	Log  string
	Took time.Duration
}

// Run runs a case.
func (r *Runner) Run(ctx context.Context, c Case) Outcome {
	began := time.Now()
	line, err := r.run(ctx, c)
	outcome := Outcome{Case: c, Log: r.log.take(), Took: time.Since(began)}
	if err != nil {
		outcome.Failure = fmt.Sprintf("%s:%d: %v", c.File, line, err)
	}
	return outcome
}

func (r *Runner) run(ctx context.Context, c Case) (line int, err error) {
	r.storage.Store = hostfuncs.NewMemoryStore()
	switch err := r.load(ctx, c.source); {
	case err == nil && c.loadError != "":
		return c.Line, errors.New("the plugin loaded, and should not have")
	case err != nil && c.loadError == "":
		return c.Line, fmt.Errorf("the plugin does not load: %w", err)
	case err != nil && !strings.Contains(err.Error(), c.loadError):
		return c.Line, fmt.Errorf("expected %q in the error: %w", c.loadError, err)
	case err != nil:
		return 0, nil
	}
	dir, err := os.MkdirTemp("", "deerflow-test-")
	if err != nil {
		return c.Line, err
	}
	defer os.RemoveAll(dir)
	return newSession(r, c, dir).run(ctx)
}

// load keeps the plugin if its record is that of the case before: no call leaves
// anything in it.
func (r *Runner) load(ctx context.Context, source runtime.Source) error {
	source.Required = true
	if reflect.DeepEqual(source, r.loaded) {
		return nil
	}
	failures, err := r.registry.Load(ctx, []runtime.Source{source})
	if len(failures) > 0 {
		return failures[0].Err
	} else if err == nil {
		r.loaded = source
	}
	return err
}

// Package pdf reads the text of PDF files with PDFium, in WebAssembly.
//
// PDFium's module is no plugin: it needs Emscripten's imports and exception handling,
// which the sandbox refuses. So it has an engine of its own, in which each file gets a
// new instance with bounded memory, and no files, network or environment.
package pdf

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/deerflow-wasm/deerflow/internal/files/privatedir"
)

const (
	maxMemory = 512 << 20
	maxAtOnce = 16 // The caller shares these among users.
)

// Reader is safe for concurrent use.
type Reader struct {
	cacheDir string
	logger   *slog.Logger
	closed   context.Context
	close    context.CancelFunc

	inUse   sync.RWMutex // Close waits for the readers
	compile sync.Once
	ready   chan struct{}
	cache   wazero.CompilationCache
	pool    pdfium.Pool // nil if the module did not load
}

// New does no work: the module is compiled for the first file. cacheDir may be empty.
func New(cacheDir string, logger *slog.Logger) *Reader {
	r := &Reader{cacheDir: cacheDir, logger: logger, ready: make(chan struct{})}
	r.closed, r.close = context.WithCancel(context.Background())
	return r
}

// instance waits for a place, and gives an instance that the caller must kill.
func (r *Reader) instance(ctx context.Context) (pdfium.Pdfium, error) {
	r.compile.Do(func() { go r.load() })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-r.ready:
	}
	if r.pool == nil {
		return nil, errors.New("the PDF reader could not be loaded; the server's log has the cause")
	}
	return r.pool.GetInstanceWithContext(ctx)
}

func (r *Reader) load() {
	defer close(r.ready)
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory >> 16).WithCloseOnContextDone(true)
	if r.cacheDir != "" {
		err := privatedir.Make(r.cacheDir)
		if err == nil {
			r.cache, err = wazero.NewCompilationCacheWithDir(filepath.Join(r.cacheDir, "pdfium"))
		}
		if err == nil {
			config = config.WithCompilationCache(r.cache)
		} else {
			r.logger.Warn("the PDF reader is compiled without a cache", "error", err)
		}
	}
	var err error
	r.pool, err = webassembly.Init(webassembly.Config{
		// Only with several workers does the compiler stop when its context ends.
		Context:       experimental.WithCompilationWorkers(r.closed, max(2, runtime.GOMAXPROCS(0))),
		RuntimeConfig: config, MaxTotal: maxAtOnce, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig(), // the default mounts the host's root
	})
	if err != nil && r.closed.Err() == nil {
		r.logger.Error("the PDF reader failed to load", "error", err)
	}
}

// Close stops the work under way, and frees the module.
func (r *Reader) Close() (err error) {
	r.close()
	r.inUse.Lock()
	defer r.inUse.Unlock()
	r.compile.Do(func() { close(r.ready) })
	<-r.ready
	if r.pool != nil {
		err = r.pool.Close()
	}
	if r.cache != nil {
		err = errors.Join(err, r.cache.Close(context.Background()))
	}
	r.pool, r.cache = nil, nil
	return err
}

package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"github.com/deerflow-wasm/deerflow/runtime/internal/compilechild"
	"github.com/deerflow-wasm/deerflow/runtime/internal/modcache"
	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// code is a compiled module. Each has an engine of wazero's to itself, so that
// closing one frees all of it and touches no other.
type code struct {
	// facts is the prepared module, without its Wasm and Data.
	facts  prepare.Prepared
	image  image
	size   int64 // an estimate of the memory that it holds
	plugin *extism.CompiledPlugin
	cache  wazero.CompilationCache // nil if there is none
}

func (c *code) close() {
	if c.plugin != nil {
		_ = c.plugin.Close(context.Background())
	}
	if c.cache != nil {
		_ = c.cache.Close(context.Background())
	}
}

// source is a module that may have to be compiled.
type source struct {
	digest      [sha256.Size]byte
	wasm        []byte
	interpreter *Interpreter   // in place of wasm
	held        *modcache.Held // likewise
}

func sourceOf(wasm []byte, interpreter *Interpreter) source {
	if interpreter != nil {
		return source{digest: interpreter.Digest, interpreter: interpreter}
	}
	return source{digest: sha256.Sum256(wasm), wasm: wasm}
}

func (s source) prepare() (*prepare.Prepared, error) {
	if s.held != nil {
		return s.held.Read()
	} else if s.interpreter == nil {
		return prepare.Module(s.wasm)
	}
	wasm, err := s.interpreter.Read()
	if err != nil {
		return nil, err
	}
	return prepare.Pinned(wasm)
}

// compile returns by the engine's CompileTimeout. The steps in this process can't be
// stopped, and go on in the background.
func (e *Engine) compile(ctx context.Context, s source) (*code, error) {
	slots := e.compilers
	if entry, _ := e.cache.Entry(s.digest); entry.Compiled() {
		slots = e.loaders
	}
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	timeout := e.options.CompileTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("module is over a limit: compiling it takes more than %s", timeout))
	defer cancel()

	type outcome struct {
		code *code
		err  error
	}
	done := make(chan outcome)
	go func() {
		c, err := e.compileThroughCache(ctx, s)
		<-slots
		select {
		case done <- outcome{c, err}:
		case <-ctx.Done():
			if err == nil {
				c.close()
			}
		}
	}()
	select {
	case result := <-done:
		return result.code, result.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// compileThroughCache never fails for a fault of the cache, such as a damaged
// entry or a full disk: it drops the entry, and compiles without it.
func (e *Engine) compileThroughCache(ctx context.Context, s source) (*code, error) {
	entry, cacheErr := e.cache.Entry(s.digest)
	if s.interpreter != nil && !entry.Compiled() {
		if s.interpreter.Compiling != nil {
			s.interpreter.Compiling()
		}
		defer entry.Lock()() // It takes gigabytes, so a second process waits for the first.
	}
	prepared, err := entry.Read()
	if err == nil {
		var c *code
		c, err = e.compilePrepared(ctx, s, prepared, entry.Dir)
		if err == nil {
			return c, nil
		}
	}
	if !errors.Is(err, fs.ErrNotExist) { // A missing entry is kept, since another process may be filling it.
		entry.Remove()
	}
	// With no cache, the child hands its work over in a folder of its own, if one can be made.
	handover := ""
	if entry.Dir == "" {
		handover, _ = os.MkdirTemp("", "deerflow-compile-")
		defer os.RemoveAll(handover)
	}
	prepared, err = s.prepare()
	if err == nil {
		err = compilechild.Run(ctx, prepared.Wasm, cmp.Or(entry.Dir, handover), e.options.CompileMemory)
	}
	if err != nil {
		entry.Remove()
		return nil, engineError{err}
	}
	if entry.Dir != "" {
		var c *code
		c, cacheErr = e.compilePrepared(ctx, s, prepared, entry.Dir)
		if cacheErr == nil {
			e.warnOfCache(errors.Join(entry.Write(prepared), e.cache.Prune()))
			return c, nil
		}
		entry.Remove()
	}
	c, err := e.compilePrepared(ctx, s, prepared, handover)
	if err != nil && handover != "" {
		c, err = e.compilePrepared(ctx, s, prepared, "")
	}
	if err == nil {
		e.warnOfCache(cacheErr)
	}
	return c, err
}

func (e *Engine) warnOfCache(err error) {
	if err != nil {
		e.options.Logger.Warn("the compile cache is not working, so plugins load slowly", "error", err)
	}
}

// compilePrepared leaves wazero to compile in one goroutine, if the cache doesn't
// have the code. With more it would be faster, but a panic that some module
// provoked in one of them would end the process.
func (e *Engine) compilePrepared(ctx context.Context, s source, prepared *prepare.Prepared, cacheDir string) (_ *code, err error) {
	c := &code{facts: *prepared, image: newImage(prepared)}
	const nativePerByte = 4
	c.size = nativePerByte*int64(len(prepared.Wasm)) + int64(c.image.size)
	c.facts.Wasm, c.facts.Data = nil, nil
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	bound, err := e.bind(prepared.Imports, s.interpreter)
	if err != nil {
		return nil, err
	}
	if cacheDir != "" {
		c.cache, err = wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return nil, err
		}
	}
	config := extism.PluginConfig{RuntimeConfig: compilechild.Config(c.cache)}
	// The manifest has no timeout, memory limit, hosts or paths: the meters, the
	// allocator and our own imports do all that.
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: prepared.Wasm}}}
	err = recovering(func() (err error) {
		c.plugin, err = extism.NewCompiledPlugin(ctx, manifest, config, bound)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("invalid module: %w", engineError{err})
	}
	dropBodies(c.plugin)
	return c, nil
}

// recovering turns a panic into an error. wazero does that itself for a call, but
// not while it compiles or instantiates.
func recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the engine failed on this module: %v", cause)
		}
	}()
	return work()
}

// bind picks the host functions that a module imports.
func (e *Engine) bind(wanted []prepare.Import, interpreter *Interpreter) ([]extism.HostFunction, error) {
	offered := slices.Clip(e.imports)
	if interpreter != nil {
		for _, own := range interpreter.Imports {
			offered = append(offered, define(own.Module, own.Name, own.Params, own.Results,
				func(c *call, stack []uint64) { own.Run(c.frame, stack) }))
		}
	}
	wanted = append(slices.Clone(wanted), prepare.Import{Module: prepare.ModuleEnv, Name: prepare.ImportTick})
	bound := make([]extism.HostFunction, len(wanted))
	for i, want := range wanted {
		from := want.Module
		if from == prepare.ModuleEnv {
			from = prepare.ModuleOwnEnv
		}
		at := slices.IndexFunc(offered, func(f extism.HostFunction) bool { return f.Namespace == from && f.Name == want.Name })
		if at < 0 {
			return nil, fmt.Errorf("module imports %q from %s, which this host does not have; "+
				"remove the import, or upgrade deerflow", want.Name, want.Module)
		}
		bound[i] = offered[at]
	}
	return bound, nil
}

package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/runtime/internal/dialect"
	"github.com/deerflow-wasm/deerflow/runtime/internal/python"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// start gives p its code, ready for calls, and e the checked declaration.
func (r *Registry) start(ctx context.Context, p *Plugin, source Source, e *Examination) error {
	logger := r.logger.With("plugin", p.name)
	config, err := guestConfig(source, p.limits, logger)
	if err != nil {
		return err
	}
	p.code.config = config
	if p.recall(r.stored(source, e), source, e) {
		return nil
	} else if source.verified.module != nil {
		return errNotRecalled
	}

	var first atomic.Pointer[callHost]
	config.InstallHost = func() sandbox.Host {
		host := startUpHost(logger)
		first.CompareAndSwap(nil, host)
		return host
	}
	guest, err := r.startGuest(ctx, source, e, config)
	started := first.Swap(&callHost{}) // This lets go of the scratch folders.
	e.moduleRan = started != nil
	if err != nil {
		return err
	}
	usesData := e.moduleRan && started.data != nil
	if usesData {
		p.setup = dataSetupOf(started.data, e.Bundle, config.Install)
		guest.DoNotSave() // A saved snapshot would not tell what start-up did there.
	}
	declared, err := p.declare(ctx, guest, source, e)
	if err != nil || len(e.Problems) > 0 {
		guest.Close()
		return err
	}
	p.code.stored = r.stored(source, e)
	if p.code.stored != nil && !usesData && p.adapter == nil {
		p.code.stored.Remember(config, declared)
	}
	p.code.adopt(guest)
	return nil
}

func guestConfig(source Source, limits Limits, logger *slog.Logger) (config sandbox.Config, err error) {
	config = sandbox.Config{
		Memory: limits.Memory, Timeout: limits.Timeout, Instances: limits.Concurrency, Mounts: mountPaths,
		InstallHost: func() sandbox.Host { return startUpHost(logger) },
	}
	if source.NoOwnFolders {
		config.Mounts = mountPaths[:mountData]
	}
	if source.Library != nil {
		config.Interpreter, config.Mounts = sandbox.OfLibrary(source.Library), nil
	}
	config.Install, config.Values, err = encodeConfig(source.Config)
	return config, err
}

func (r *Registry) startGuest(ctx context.Context, source Source, e *Examination, config sandbox.Config) (*sandbox.Guest, error) {
	switch {
	case source.Script != nil:
		return python.Start(ctx, source.Script, sandboxFunctions(), r.logger, config)
	case e.Bundle.Source() != nil:
		return r.startSource(ctx, source, e.Bundle.Source(), config)
	}
	return r.engine.Start(ctx, e.Bundle.Wasm(), config)
}

// declare checks what a started guest declares, and makes it ready.
func (p *Plugin) declare(ctx context.Context, guest *sandbox.Guest, source Source, e *Examination) (declared sandbox.Declaration, err error) {
	declared.Installed, declared.Callable = guest.Installed(), guest.Callable()
	foreign, hasForeignExports := dialect.Of(guest.Exports)
	isForeign := hasForeignExports && declared.Installed == nil && !e.Bundle.HasPluginJSON()
	if isForeign {
		if err := guest.Ready(false); err != nil {
			return declared, err
		}
		declared.Installed, err = p.declareIn(ctx, guest, foreign, e.Bundle.WasmName(), source.Config["enabled"])
		if err != nil {
			return declared, err
		}
	}
	e.check(declared.Installed, source.Config, guest.CheckHandler)
	p.code.reseeds = e.Contribution.Reseeds
	if isForeign {
		e.Contribution.Dialect, e.Contribution.TakesGrant = foreign.Name, true
	} else if err := guest.Ready(p.code.reseeds); err != nil {
		return declared, err
	}
	declared.StartsWith, declared.Unresettable = guest.StartsWith(), guest.Unresettable()
	e.Imports, e.Unresettable, p.code.startsWith = guest.Imports(), declared.Unresettable, declared.StartsWith
	return declared, nil
}

// encodeConfig gives the input of install, and config as Extism's config_get
// shows it: a string as itself, any other value as JSON.
func encodeConfig(config map[string]any) (install []byte, values map[string]string, err error) {
	values = make(map[string]string, len(config))
	members := make(map[string]json.RawMessage, len(config))
	for key, value := range config {
		members[key], err = json.Marshal(value)
		if err != nil {
			return nil, nil, fmt.Errorf("config.%s: %w", key, err)
		}
		text, isText := value.(string)
		if !isText {
			text = string(members[key])
		}
		values[key] = text
	}
	install, err = json.Marshal(map[string]any{"api_version": 1, "config": members})
	return install, values, err
}

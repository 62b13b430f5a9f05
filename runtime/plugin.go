package runtime

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/dialect"
	"github.com/deerflow-wasm/deerflow/runtime/internal/python"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// Plugin is one loaded version of a bundle. It never changes: a reload makes a new one.
type Plugin struct {
	name         string
	contribution *bundle.Contribution
	grant        hostfuncs.Grant
	limits       Limits
	trustedUI    bool
	signer       ed25519.PublicKey // nil if the bundle is not signed

	guest   *sandbox.Guest   // nil if the bundle has no module
	adapter *dialect.Adapter // nil unless the module was written for another host
	host    *hostfuncs.Host
	setup   dataSetup
	shares  *shares
	calls   sync.WaitGroup
}

// Name is that of the plugin's Source.
func (p *Plugin) Name() string { return p.name }

// Contribution is what the plugin declares. The caller must not change it.
func (p *Plugin) Contribution() *bundle.Contribution { return p.contribution }

// Grant is what the plugin has been given, with the values of its secrets.
func (p *Plugin) Grant() hostfuncs.Grant { return p.grant }

// TrustedUI reports whether the operator lets the plugin's browser code run in the page itself.
func (p *Plugin) TrustedUI() bool { return p.trustedUI }

// load reads a bundle, starts its module and checks what it declares. It records
// in e what it finds on the way.
func (r *Registry) load(ctx context.Context, source Source, e *Examination) (*Plugin, error) {
	limits, err := source.Limits.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := source.Grant.Validate(); err != nil {
		return nil, fmt.Errorf("grant: %w", err)
	}
	e.Bundle, err = source.open()
	if err != nil {
		return nil, err
	}
	p := &Plugin{
		name: source.name(), grant: source.Grant, limits: limits, trustedUI: source.TrustedUI,
		shares: newShares(limits.Concurrency, r.budget),
	}
	if e.Bundle.WasmName() == "" {
		e.check(nil, source.Config, nil)
	} else {
		err = r.start(ctx, p, source, e)
	}
	if len(e.Problems) > 0 {
		err = e.Problems[0]
	}
	if err != nil {
		p.close()
		return nil, err
	}

	c := e.Contribution
	p.contribution = c
	if c.TakesGrant && c.Dialect == "" {
		c.Permissions = hostfuncs.Permissions{
			HTTP: p.grant.HTTP, Secrets: slices.Sorted(maps.Keys(p.grant.Secrets)), Files: p.grant.Files, SharedStorage: p.grant.SharedStorage,
		}
	}
	if source.GrantAsked {
		p.grant = p.grant.With(c.Permissions)
	}
	p.host = hostfuncs.NewHost(hostfuncs.Config{
		Namespace: c.Namespace, Settings: c.Settings(), Permissions: c.Permissions, CannotAsk: c.TakesGrant, Grant: p.grant,
		Store: r.storage, StorageQuota: limits.Storage, Transport: r.transport, Logger: r.logger,
	})
	return p, nil
}

// start gives p its guest, ready for calls, and e the checked declaration.
func (r *Registry) start(ctx context.Context, p *Plugin, source Source, e *Examination) error {
	config := source.Config
	install, values, err := encodeConfig(config)
	if err != nil {
		return err
	}
	b, logger := e.Bundle, r.logger.With("plugin", p.name)
	var first atomic.Pointer[callHost]
	installHost := func() sandbox.Host {
		host := startUpHost(logger)
		first.CompareAndSwap(nil, host)
		return host
	}
	guest := sandbox.Config{
		Memory: p.limits.Memory, Timeout: p.limits.Timeout, Instances: p.limits.Concurrency,
		Values: values, Mounts: mountPaths, Install: install, InstallHost: installHost,
	}
	if source.NoOwnFolders {
		guest.Mounts = mountPaths[:mountData]
	}
	if source.Library != nil {
		guest.Interpreter, guest.Mounts = sandbox.OfLibrary(source.Library), nil
	}
	switch {
	case source.Script != nil:
		p.guest, err = python.Start(ctx, source.Script, sandboxFunctions(), r.logger, guest)
	case b.Source() != nil:
		p.guest, err = r.startSource(ctx, source, b.Source(), guest)
	default:
		p.guest, err = r.engine.Start(ctx, b.Wasm(), guest)
	}
	started := first.Swap(&callHost{}) // This lets go of the scratch folders.
	e.moduleRan = started != nil
	if err != nil {
		return err
	}
	if e.moduleRan && started.data != nil {
		p.setup = dataSetupOf(started.data, b, install)
		p.guest.DoNotSave() // A saved snapshot would not tell what start-up did there.
	}

	declaration := p.guest.Installed()
	foreign, hasForeignExports := dialect.Of(p.guest.Exports)
	isForeign := hasForeignExports && declaration == nil && !b.HasPluginJSON()
	if isForeign {
		if err := p.guest.Ready(false); err != nil {
			return err
		}
		declaration, err = p.declareIn(ctx, foreign, b.WasmName(), config["enabled"], installHost())
		if err != nil {
			return err
		}
	}
	e.check(declaration, config, p.guest.CheckHandler)
	if isForeign {
		e.Contribution.Dialect, e.Contribution.TakesGrant = foreign.Name, true
	} else if err := p.guest.Ready(e.Contribution.Reseeds); err != nil {
		return err
	}
	e.Imports, e.Unresettable = p.guest.Imports(), p.guest.Unresettable()
	if e.Unresettable != "" && len(e.Problems) == 0 {
		logger.Info("plugin gets a new instance for every call, which is slower", "because", e.Unresettable)
	}
	return nil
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

// close waits for the plugin's calls, and frees it. No more may start.
func (p *Plugin) close() {
	p.calls.Wait()
	if p.guest != nil {
		p.guest.Close()
	}
	if p.host != nil {
		p.host.Close()
	}
}

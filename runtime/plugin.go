package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/admit"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// patience is how long a call waits for its plugin to have room for it.
const patience = 2 * time.Second

// Plugin is one loaded version of a bundle. It never changes: a reload makes a new one.
type Plugin struct {
	name         string
	contribution *bundle.Contribution
	grant        hostfuncs.Grant
	limits       Limits

	guest *sandbox.Guest // nil if the bundle has no module
	host  *hostfuncs.Host
	gate  *admit.Gate
	calls sync.WaitGroup
}

// Name is that of the plugin's Source.
func (p *Plugin) Name() string { return p.name }

// Contribution is what the plugin declares. The caller must not change it.
func (p *Plugin) Contribution() *bundle.Contribution { return p.contribution }

// Grant is what the plugin has been given, with the values of its secrets.
func (p *Plugin) Grant() hostfuncs.Grant { return p.grant }

// load reads a bundle, starts its module and checks what it declares.
func (r *Registry) load(ctx context.Context, source Source) (*Plugin, error) {
	limits, err := source.Limits.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := source.Grant.Validate(); err != nil {
		return nil, fmt.Errorf("grant: %w", err)
	}
	b, err := source.open()
	if err != nil {
		return nil, err
	}
	p := &Plugin{name: source.name(), grant: source.Grant, limits: limits, gate: admit.NewGate(limits.Concurrency, patience)}
	if b.Wasm() == nil {
		p.contribution, err = b.Declare(nil, source.Config, nil)
	} else {
		err = r.start(ctx, p, b, source.Config)
	}
	if err != nil {
		p.close()
		return nil, err
	}

	c := p.contribution
	if source.GrantAsked {
		p.grant = p.grant.With(c.Permissions)
	}
	p.host = hostfuncs.NewHost(hostfuncs.Config{
		Namespace: c.Namespace, Settings: c.Settings(), Permissions: c.Permissions, Grant: p.grant,
		Store: r.storage, StorageQuota: limits.Storage, Logger: r.logger,
	})
	return p, nil
}

// start gives p its guest, ready for calls, and its contribution.
func (r *Registry) start(ctx context.Context, p *Plugin, b *bundle.Bundle, config map[string]any) error {
	install, values, err := encodeConfig(config)
	if err != nil {
		return err
	}
	logger := r.logger.With("plugin", p.name)
	p.guest, err = r.engine.Start(ctx, b.Wasm(), sandbox.Config{
		Memory: p.limits.Memory, Timeout: p.limits.Timeout, Instances: p.limits.Concurrency,
		Values: values, Mounts: mountPaths, Install: install,
		InstallHost: func() sandbox.Host { return callHost{hostfuncs.BeginInstall(logger)} },
	})
	if err != nil {
		return err
	}
	if p.contribution, err = b.Declare(p.guest.Installed(), config, p.guest.CheckHandler); err != nil {
		return err
	}
	if err := p.guest.Ready(p.contribution.Reseeds); err != nil {
		return err
	}
	if why := p.guest.Unresettable(); why != "" {
		logger.Info("plugin gets a new instance for every call, which is slower", "because", why)
	}
	return nil
}

// encodeConfig gives the input of install, and config as Extism's config_get
// shows it: a string as itself, any other value as JSON.
func encodeConfig(config map[string]any) (install []byte, values map[string]string, err error) {
	values = make(map[string]string, len(config))
	members := make(map[string]json.RawMessage, len(config))
	for key, value := range config {
		if members[key], err = json.Marshal(value); err != nil {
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

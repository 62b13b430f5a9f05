package runtime

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/dialect"
)

// Plugin is one loaded version of a bundle. It never changes: a reload makes a new one.
type Plugin struct {
	name         string
	contribution *bundle.Contribution
	grant        hostfuncs.Grant
	allowed      hostfuncs.Permissions
	limits       Limits
	trustedUI    bool
	requireHooks bool
	signer       ed25519.PublicKey // nil if the bundle is not signed

	code    resident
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

// Allowed is what the plugin both asks for and is granted. The caller must not change it.
func (p *Plugin) Allowed() hostfuncs.Permissions { return p.allowed }

// Records are a user's settings, jobs and webhooks in the plugin.
func (p *Plugin) Records(userID string) hostfuncs.Records { return p.host.Records(userID) }

// Concurrency is how many of the plugin's calls may run at once.
func (p *Plugin) Concurrency() int { return p.limits.Concurrency }

// TrustedUI reports whether the operator lets the plugin's browser code run in the page itself.
func (p *Plugin) TrustedUI() bool { return p.trustedUI }

// HooksRequired reports whether the plugin's hooks run even for a user who has switched it off.
func (p *Plugin) HooksRequired() bool { return p.requireHooks }

// checkRequiredHooks says why hooks that the operator relies on would not run.
func (p *Plugin) checkRequiredHooks() error {
	hooks := p.contribution.HandlersOf(bundle.Hook)
	switch {
	case !p.requireHooks:
		return nil
	case len(hooks) == 0:
		return errors.New("require_hooks is set, and the plugin has no hooks")
	case !p.contribution.Enabled:
		return errors.New("require_hooks is set, and the plugin is not enabled; add config: {enabled: true} to its record")
	}
	for _, hook := range hooks {
		if !hook.AllowedBy(p.allowed) {
			return fmt.Errorf("require_hooks is set, and its hook %s is not granted; add %s to grant.hooks", hook.Name, hook.On)
		}
	}
	return nil
}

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
		name: source.name(), grant: source.Grant, limits: limits, trustedUI: source.TrustedUI, requireHooks: source.RequireHooks,
		shares: newShares(limits.Concurrency, r.budget), code: resident{all: &r.residents},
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

	if e.Unresettable != "" {
		r.logger.Info("plugin gets a new instance for every call, which is slower", "plugin", p.name, "because", e.Unresettable)
	}
	c := e.Contribution
	p.contribution = c
	if c.TakesGrant && c.Dialect == "" {
		c.Permissions = p.grant.With(neededByHandlers(c)).Permissions()
	}
	if source.GrantAsked {
		p.grant = p.grant.With(c.Permissions)
	}
	p.allowed = p.grant.Allowed(c.Permissions)
	if err := p.checkRequiredHooks(); err != nil {
		p.close()
		return nil, err
	}
	host := c.HostConfig()
	host.Grant, host.Store, host.Services, host.Transport, host.Logger = p.grant, r.storage, r.services, r.transport, r.logger
	host.StorageQuota, host.MaxJobs, host.DailyRuns = limits.Storage, limits.Jobs, limits.DailyRuns
	p.host = hostfuncs.NewHost(host)
	return p, nil
}

// neededByHandlers is what a plugin that names no permissions still asks for, so that the operator
// is told of a hook that would otherwise never run.
func neededByHandlers(c *bundle.Contribution) (needed hostfuncs.Permissions) {
	for _, hook := range c.HandlersOf(bundle.Hook) {
		if !slices.Contains(needed.Hooks, hook.On) {
			needed.Hooks = append(needed.Hooks, hook.On)
		}
	}
	needed.Jobs, needed.Webhooks = c.HandlersOf(bundle.Job) != nil, c.HandlersOf(bundle.Webhook) != nil
	return needed
}

// close waits for the plugin's calls, and frees it. No more may start.
func (p *Plugin) close() {
	p.calls.Wait()
	p.code.close()
	if p.host != nil {
		p.host.Close()
	}
}

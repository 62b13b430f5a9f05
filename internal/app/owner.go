package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Publisher is who a plugin is from: its signer, and the place that it came from.
func Publisher(p *runtime.Plugin, source string) record.PluginOwner {
	publisher := record.PluginOwner{Source: source}
	if p.Signer() != nil {
		publisher.Signer = bundle.FormatKey(p.Signer())
	}
	return publisher
}

// SamePublisher reports whether two plugins have the same signer or the same source.
func SamePublisher(a, b record.PluginOwner) bool {
	return a.Signer != "" && a.Signer == b.Signer || a.Source != "" && a.Source == b.Source
}

// Tenure is how a namespace stands toward a plugin that claims it.
type Tenure struct {
	// Owner is the publisher of the last plugin that had it, if that is known.
	Owner record.PluginOwner `json:"owner"`
	// Taken means that it holds data, which the claimant's publisher didn't store.
	Taken bool `json:"taken"`
}

// TenureOf looks up a namespace for a claimant.
func TenureOf(ctx context.Context, db *store.Store, namespace string, claimant record.PluginOwner) (t Tenure, err error) {
	t.Owner, err = db.PluginOwner(ctx, namespace)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return t, err
	}
	if SamePublisher(t.Owner, claimant) {
		return t, nil
	}
	t.Taken, err = db.HasPluginData(ctx, namespace)
	return t, err
}

// Refusal says why a namespace that is Taken can't be had.
func (t Tenure) Refusal(namespace string) error {
	whose := "an earlier plugin"
	if t.Owner.Source != "" {
		whose = "the plugin from " + t.Owner.Source
	}
	return fmt.Errorf("the namespace %s holds the data of %s, and this one has neither its signer nor its source; "+
		"install with --adopt-data to hand the data over, with any jobs, webhooks and users' secrets, or delete it with `deerflow plugin remove %[1]s --purge`", namespace, whose)
}

// claims decides, during one load, which plugins may have their namespaces' data.
//
// The install command asks the same question, to refuse early. It is asked again
// here because data may have been written since, or be in another data folder than
// the command was shown.
type claims struct {
	store   *store.Store
	logger  *slog.Logger
	owners  sync.Map // *runtime.Plugin → record.PluginOwner, where that has to be stored
	checked sync.Map // the *runtime.Plugin that this load has brought
}

// check is for a plugin that was installed from origin or, if that is empty, that
// the operator has named by its place. The latter is taken at the operator's word.
func (c *claims) check(origin, place string) func(context.Context, *runtime.Plugin) error {
	return func(ctx context.Context, p *runtime.Plugin) error {
		namespace, claimant := p.Contribution().Namespace, Publisher(p, cmp.Or(origin, place))
		tenure, err := TenureOf(ctx, c.store, namespace, claimant)
		switch {
		case err != nil:
			return fmt.Errorf("finding whose data %s holds: %w", namespace, err)
		case tenure.Taken && origin != "":
			return tenure.Refusal(namespace)
		case tenure.Taken && tenure.Owner != record.PluginOwner{}:
			c.logger.WarnContext(ctx, "plugin gets data that a plugin from elsewhere stored, with its jobs, webhooks and users' secrets", "plugin", namespace, "from", tenure.Owner.Source)
		case tenure.Owner != claimant:
			c.owners.Store(p, claimant)
		}
		return c.checkRelease(ctx, p)
	}
}

func (c *claims) checkRelease(ctx context.Context, p *runtime.Plugin) error {
	c.checked.Store(p, nil)
	return checkRelease(ctx, c.store, p)
}

// checkOwn is for an embedding program's plugins, which it vouches for.
func (c *claims) checkOwn(sources []runtime.Source) []runtime.Source {
	sources = slices.Clone(sources)
	for i, source := range sources {
		sources[i].Validate = func(ctx context.Context, p *runtime.Plugin) error {
			if source.Validate != nil {
				if err := source.Validate(ctx, p); err != nil {
					return err
				}
			}
			return c.checkRelease(ctx, p)
		}
	}
	return sources
}

// record stores the owners and releases of those plugins that did come to serve.
func (c *claims) record(ctx context.Context, serving []*runtime.Plugin) {
	for _, p := range serving {
		if _, isNew := c.checked.Load(p); isNew {
			if err := recordRelease(ctx, c.store, p); err != nil {
				c.logger.ErrorContext(ctx, "the version of a plugin was not stored", "plugin", p.Contribution().Namespace, "error", err)
			}
		}
		if owner, changed := c.owners.Load(p); changed {
			if err := c.store.SetPluginOwner(ctx, p.Contribution().Namespace, owner.(record.PluginOwner)); err != nil {
				c.logger.ErrorContext(ctx, "the owner of a namespace was not stored", "plugin", p.Contribution().Namespace, "error", err)
			}
		}
	}
}

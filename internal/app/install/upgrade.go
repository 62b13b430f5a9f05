package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// predecessor is the record that an installation replaces.
type predecessor struct {
	config.Record
	// declared is empty if its bundle no longer loads.
	declared  bundle.Contribution
	publisher record.PluginOwner
}

func (in *Installation) oldRecord() config.Record {
	if in.old == nil {
		return config.Record{}
	}
	return in.old.Record
}

// TryRecord loads what a record names now, whoever signed it.
func TryRecord(ctx context.Context, r config.Record) (*runtime.Plugin, error) {
	if r.Err != nil {
		return nil, r.Err
	}
	r.TrustedKeys = nil
	return offline.Try(ctx, r.Source)
}

// findPredecessor gives the record that has the new plugin's namespace, or nil. Where
// a record pins none, only its bundle can tell.
func (in *Installation) findPredecessor(ctx context.Context) (found *predecessor, _ error) {
	for _, r := range in.file.Records {
		if r.Python != "" || r.Namespace != "" && r.Namespace != in.namespace() {
			continue
		}
		old := &predecessor{Record: r, publisher: record.PluginOwner{Source: cmp.Or(r.Origin, r.Path)}}
		if p, err := TryRecord(ctx, r); err == nil {
			old.declared, old.publisher = *p.Contribution(), app.Publisher(p, old.publisher.Source)
		}
		if cmp.Or(old.declared.Namespace, r.Namespace) == in.namespace() && (found == nil || r.Enabled && !found.Enabled) {
			found = old
		}
	}
	if found != nil && found.Err != nil {
		return nil, fmt.Errorf("%w; correct that record, or remove it, first", found.Err)
	}
	return found, ctx.Err()
}

func (in *Installation) samePublisher() bool {
	return in.old != nil && app.SamePublisher(in.old.publisher, app.Publisher(in.plugin, in.origin))
}

// checkSuccession keeps a plugin from coming into what was meant for another, merely
// by claiming its name or its namespace.
func (in *Installation) checkSuccession(ctx context.Context) error {
	name := cmp.Or(in.Name, in.oldRecord().Name, in.namespace())
	for _, r := range in.file.Records {
		if r.Name == name && (in.old == nil || r.Index != in.old.Index) {
			return fmt.Errorf("%s:%d: the name %q belongs to a plugin that doesn't have the namespace %s, or doesn't load; "+
				"remove that one, or choose another name with --name", in.file.Path, r.Line, name, in.namespace())
		}
	}
	if err := in.checkData(ctx); err != nil || in.AdoptData || in.old == nil || in.samePublisher() {
		return err
	}
	if entrusted := in.old.entrusted(); len(entrusted) > 0 {
		return fmt.Errorf("%s is installed from %s, and this one has neither its signer nor its source; "+
			"install with --adopt-data to hand over its %s, or first run `deerflow plugin remove %s`",
			in.namespace(), in.old.publisher.Source, strings.Join(entrusted, " and "), in.old.Name)
	}
	return nil
}

// checkData refuses early what the server would refuse at its next load, and a step back over stored data.
func (in *Installation) checkData(ctx context.Context) error {
	reply, err := in.Task(ctx, in.claim(app.TaskTenure))
	switch {
	case errors.Is(err, app.ErrNoDatabase):
		return nil
	case err != nil:
		in.operator.Tell("The server will check whose data %s holds, which can't be done from here: %v", in.namespace(), err)
		return in.checkVersion("") // There may be some.
	case reply.Tenure.Taken && !in.AdoptData:
		return reply.Tenure.Refusal(in.namespace())
	case !reply.Data.Exists:
		return nil
	}
	return cmp.Or(reply.Data.CheckDataVersion(in.namespace(), in.plugin.Contribution().DataVersion), in.checkVersion(reply.Data.Version))
}

// checkVersion compares with the version that last served or, if that is not known, the one that is replaced.
// Versions that are not semantic have no order.
func (in *Installation) checkVersion(last string) error {
	if last == "" && in.old != nil {
		last = in.old.declared.Version
	}
	semantic := func(version string) string { return "v" + strings.TrimPrefix(version, "v") }
	offered := in.plugin.Contribution().Version
	if in.Downgrade || !semver.IsValid(semantic(offered)) || semver.Compare(semantic(offered), semantic(last)) >= 0 {
		return nil
	}
	return fmt.Errorf("this is version %s of %s, and its data is from %s, which may have changed it in ways that an older version can't read; "+
		"take a backup and install with --downgrade, or delete the data with `deerflow plugin remove %[2]s --purge`", offered, in.namespace(), last)
}

// entrusted names what the record gives that a plugin can't get by asking.
func (p *predecessor) entrusted() (what []string) {
	if _, hasSwitch := p.Config["enabled"]; len(p.Config) > 1 || len(p.Config) == 1 && !hasSwitch {
		what = append(what, "config")
	}
	if len(p.Grant.Secrets) > 0 {
		what = append(what, "secrets")
	}
	for _, secret := range p.Grant.UserSecrets {
		if secret.OAuth != nil {
			what = append(what, "OAuth clients")
			break
		}
	}
	if p.TrustedUI {
		what = append(what, "ui: trusted")
	}
	return what
}

// surprises are the reasons, other than new permissions, to ask before an upgrade.
func (in *Installation) surprises() (reasons []string) {
	old, signer := in.old, app.Publisher(in.plugin, in.origin).Signer
	switch {
	case !in.samePublisher():
		reasons = append(reasons, "It has neither the signer nor the source of the plugin that it replaces, which is from "+old.publisher.Source+".")
	case old.publisher.Signer != "" && old.publisher.Signer != signer:
		reasons = append(reasons, "The version that it replaces is signed with "+old.publisher.Signer+", and this one is not.")
	}
	if !old.Enabled || old.Config["enabled"] == false {
		reasons = append(reasons, "The plugin is switched off now, and installing it switches it on.")
	}
	if old.TrustedUI && old.declared.Frontend == nil && in.plugin.Contribution().Frontend != nil {
		reasons = append(reasons, "It brings browser code, which ui: trusted runs with each user's full power.")
	}
	return reasons
}

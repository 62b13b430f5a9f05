// Package install adds a plugin to the configuration, or upgrades one, with the operator's agreement.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// installedFolder, beside the configuration, holds the bundles that install copied.
const installedFolder = "plugins"

// SwitchesOn sets the record's switch, which loads the plugin, and the plugin's own.
var SwitchesOn = []config.Change{config.Setting(true, "enabled"), config.Setting(true, "config", "enabled")}

// Request is what the operator asked for.
type Request struct {
	// From is a file, a folder, a URL or a reference in a registry.
	From string
	// ConfigFile is the configuration to edit, and SettingsFile has the config, grant and limits to give.
	ConfigFile, SettingsFile string
	// Name is that of the record. SHA256, in hex, is what the file must have. Both may be empty.
	Name, SHA256 string
	// Secrets are each NAME=VARIABLE@HOST[,HOST], and OAuthClients NAME=CLIENT_ID[,VARIABLE].
	Secrets, OAuthClients                []string
	Yes, AdoptData, Downgrade, PlainHTTP bool
	// Task reaches the server's data. It gives app.ErrNoDatabase if there is none yet.
	Task func(context.Context, app.PluginRequest) (app.PluginReply, error)
}

// Operator is the person who decides.
type Operator interface {
	// Tell shows a line, in which a plugin's words can't pass for ours.
	Tell(format string, args ...any)
	// ShowOffer shows what a plugin offers and asks for.
	ShowOffer(*bundle.Contribution) error
	// Present reports whether there is anybody to Ask.
	Present() bool
	Ask(question string) (string, error)
	// Downloading gives a meter for one transfer.
	Downloading() (progress func(done, total int64), finish func())
}

// FlagError is a mistake in one of a request's Secrets or OAuthClients.
type FlagError struct{ error }

// Installation is a bundle that has passed every check, and is yet to be written.
type Installation struct {
	Request
	operator Operator

	file     *config.PluginFile
	given    runtime.Source  // what SettingsFile says
	copied   []config.Change // the same, as it is written
	hasGrant bool            // whether it says what the grant is
	secrets  []secretGrant
	clients  []oauthClient

	zip    []byte
	origin string
	plugin *runtime.Plugin
	old    *predecessor // nil unless a record is replaced
}

// Examine fetches and checks a bundle. It changes nothing.
func Examine(ctx context.Context, request Request, operator Operator) (*Installation, error) {
	in := &Installation{Request: request, operator: operator}
	if err := in.prepare(); err != nil {
		return nil, err
	}
	return in, in.examine(ctx)
}

// Finish gets the operator's agreement, installs the plugin, and gives its record's name.
func (in *Installation) Finish(ctx context.Context) (string, error) {
	grants, err := in.consent()
	if err != nil {
		return "", err
	}
	name, err := in.write(grants)
	if err != nil {
		return "", err
	}
	if in.AdoptData {
		_, err := in.Task(ctx, in.claim(app.TaskAdopt))
		if errors.Is(err, app.ErrNoDatabase) {
			in.operator.Tell("No data was handed over: %v.", err)
		} else if err != nil {
			return "", fmt.Errorf("%s is installed, but the data was not handed over: %w", name, err)
		}
	}
	in.operator.Tell("Installed %s in %s.", name, in.file.Path)
	return name, nil
}

// prepare reads all that the operator gave, before anything is fetched.
func (in *Installation) prepare() (err error) {
	if in.file, err = config.OpenPluginFile(in.ConfigFile); err != nil {
		return err
	}
	for _, flag := range in.Secrets {
		secret, err := parseSecret(in.file, flag)
		if err != nil {
			return FlagError{fmt.Errorf("--secret: %w", err)}
		}
		in.secrets = append(in.secrets, secret)
	}
	for _, flag := range in.OAuthClients {
		client, err := parseOAuthClient(in.file, flag)
		if err != nil {
			return FlagError{fmt.Errorf("--oauth: %w", err)}
		}
		in.clients = append(in.clients, client)
	}
	if in.SettingsFile == "" {
		return nil
	}
	if in.given, err = config.ReadPlugin(in.SettingsFile); err != nil {
		return err
	}
	in.copied, in.hasGrant, err = config.ReadPluginChanges(in.SettingsFile)
	return err
}

// examine fetches the bundle, and loads it as the server will.
func (in *Installation) examine(ctx context.Context) error {
	if err := in.fetch(ctx); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "deerflow-install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	staged := filepath.Join(scratch, "bundle.zip")
	if err := os.WriteFile(staged, in.zip, 0o600); err != nil {
		return err
	}

	// Which record it replaces depends on its namespace, and it may not load without
	// that record's config. So a likely record comes first.
	likely := in.likelyRecord()
	if in.plugin, err = offline.Try(ctx, in.source(staged, likely)); err != nil {
		return err
	}
	if in.old, err = in.findPredecessor(ctx); err != nil {
		return err
	}
	if err := in.checkSuccession(ctx); err != nil {
		return err
	}
	if record := in.oldRecord(); record.Name != likely.Name {
		namespace, again := in.namespace(), in.source(staged, record)
		again.Namespace = namespace
		in.plugin, err = offline.Try(ctx, again)
	}
	return err
}

// likelyRecord is the one with the name given or the same source, or else empty.
func (in *Installation) likelyRecord() config.Record {
	at := slices.IndexFunc(in.file.Records, func(r config.Record) bool {
		return in.Name != "" && r.Name == in.Name || in.Name == "" && cmp.Or(r.Origin, r.Path) == in.origin
	})
	if at < 0 {
		return config.Record{}
	}
	return in.file.Records[at]
}

// source is the bundle at path under a record's settings, as they will be after the edit.
func (in *Installation) source(path string, r config.Record) runtime.Source {
	settings := map[string]any{}
	maps.Copy(settings, r.Config)
	settings["enabled"] = true
	maps.Copy(settings, in.given.Config)
	source := runtime.Source{Name: in.origin, Path: path, Config: settings, Grant: r.Grant, Limits: r.Limits, TrustedKeys: in.file.TrustedKeys}
	source.Limits.Memory = cmp.Or(in.given.Limits.Memory, r.Limits.Memory)
	source.Limits.Timeout = cmp.Or(in.given.Limits.Timeout, r.Limits.Timeout)
	if in.hasGrant {
		source.Grant = in.given.Grant
	}
	return source
}

func (in *Installation) namespace() string { return in.plugin.Contribution().Namespace }

func (in *Installation) claim(task app.PluginTask) app.PluginRequest {
	return app.PluginRequest{Task: task, Namespace: in.namespace(), Claimant: app.Publisher(in.plugin, in.origin)}
}

// write puts the bundle under a name of its own, so that the one edit to the
// configuration is the moment at which the old version gives way to the new.
func (in *Installation) write(grants []config.Change) (name string, err error) {
	digest := bundle.Digest(in.zip)
	use := "./" + installedFolder + "/" + installedName(in.namespace(), digest)
	path := filepath.Join(in.file.Dir, use)
	_, absent := os.Stat(path)
	if err := offline.ReplaceFile(path, in.zip); err != nil {
		return "", err
	}
	changes := slices.Concat([]config.Change{
		config.Setting(use, "use"), config.Setting(in.origin, "source"),
		config.Setting(in.namespace(), "namespace"), config.Setting(digest, "digest"),
	}, SwitchesOn, in.copied, grants)
	name = cmp.Or(in.Name, in.oldRecord().Name, in.namespace())
	if in.old == nil {
		err = in.file.Add(name, changes...)
	} else {
		err = in.file.Change(in.old.Record, slices.Insert(changes, 0, config.Setting(name, "name"))...)
	}
	switch {
	case err != nil && absent != nil:
		_ = os.Remove(path)
	case err == nil && in.old != nil && in.old.Path != path:
		if err := Discard(in.file, in.old.Record); err != nil {
			in.operator.Tell("The old bundle is left: %v", err)
		}
	}
	return name, err
}

func installedName(namespace, digest string) string {
	return fmt.Sprintf("%s-%.12s.zip", namespace, strings.TrimPrefix(digest, "sha256:"))
}

// Discard deletes the bundle of a record that is gone, if install put it
// there and no other record uses it. A file of the operator's own is never deleted.
func Discard(file *config.PluginFile, r config.Record) error {
	ours := r.Origin != "" && r.Path == filepath.Join(file.Dir, installedFolder, installedName(r.Namespace, r.Digest))
	shared := slices.ContainsFunc(file.Records, func(other config.Record) bool { return other.Index != r.Index && other.Path == r.Path })
	if !ours || shared {
		return nil
	}
	if err := os.Remove(r.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

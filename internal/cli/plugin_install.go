package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// installedFolder, beside the configuration, holds the bundles that install copied.
const installedFolder = "plugins"

var recordName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,95}$`)

// installation is one run of install: its flags, then what each step learns.
type installation struct {
	serverFlags
	pluginConfig          pluginConfigFlag
	name, digest          string
	secretFlags           []string
	yes, adopt, plainHTTP bool

	cmd      *cobra.Command
	file     *config.PluginFile
	given    runtime.Source  // --plugin-config
	copied   []config.Change // the same, as it is written
	hasGrant bool            // and it says what the grant is
	secrets  []secretGrant

	zip    []byte
	origin string
	plugin *runtime.Plugin
	old    *predecessor // nil unless a record is replaced
}

func newInstallCommand() *cobra.Command {
	var in installation
	cmd := &cobra.Command{
		Use:   "install FILE|FOLDER|URL|REFERENCE",
		Short: "Add a plugin to the configuration, or upgrade it, and print its name",
		Long: `Fetch a bundle, check it, show what it offers and asks for, and ask whether to go on.

The bundle is copied to plugins/ beside the configuration. Its record there is switched
on, granted what the plugin asks for, and pinned to this digest and namespace. An
upgrade keeps the record's settings, and asks again only if it wants more.

Nothing is granted a secret unless you name its variable and its hosts.`,
		Example: `  deerflow plugin install oci://registry.example.com/acme/notes:1.0.0
  deerflow plugin install issues.zip --yes --secret github_token=GITHUB_TOKEN@api.github.com`,
		Args: cobra.ExactArgs(1),
		RunE: in.run,
	}
	in.register(cmd)
	in.pluginConfig.register(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&in.yes, "yes", "y", false, "grant what the plugin asks for, and ask nothing")
	flags.StringArrayVar(&in.secretFlags, "secret", nil, "grant a secret, as `NAME=VARIABLE@HOST[,HOST]`; may be repeated")
	flags.StringVar(&in.name, "name", "", "`NAME` of the record, and of a bare module (default: the namespace)")
	flags.StringVar(&in.digest, "digest", "", "refuse a file whose digest is not `sha256:HEX`")
	flags.BoolVar(&in.adopt, "adopt-data", false, "hand it the data and settings of another publisher's plugin with the same namespace")
	flags.BoolVar(&in.plainHTTP, "plain-http", false, "reach another machine without TLS")
	return cmd
}

// run changes nothing until every check has passed and the operator has agreed.
func (in *installation) run(cmd *cobra.Command, args []string) error {
	in.cmd = cmd
	if err := in.prepare(); err != nil {
		return err
	}
	if err := in.examine(args[0]); err != nil {
		return err
	}
	grants, err := in.consent()
	if err != nil {
		return err
	}
	name, err := in.write(grants)
	if err != nil {
		return err
	}
	if in.adopt {
		if _, err := in.pluginTask(cmd.Context(), in.claim(app.TaskAdopt)); errors.Is(err, errNoDatabase) {
			tell(cmd, "No data was handed over: %v.", err)
		} else if err != nil {
			return fmt.Errorf("%s is installed, but the data was not handed over: %w", name, err)
		}
	}
	tell(cmd, "Installed %s in %s.", name, in.file.Path)
	tellToReload(cmd)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), name)
	return err
}

// prepare reads all that the operator gave, before anything is fetched.
func (in *installation) prepare() (err error) {
	if in.name != "" && !recordName.MatchString(in.name) {
		return usagef("--name takes up to 96 letters, digits, dots, dashes and underscores")
	}
	if in.file, err = config.OpenPluginFile(in.config); err != nil {
		return err
	}
	for _, flag := range in.secretFlags {
		secret, err := parseSecretFlag(in.file, flag)
		if err != nil {
			return usagef("--secret: %w", err)
		}
		in.secrets = append(in.secrets, secret)
	}
	if in.pluginConfig.file == "" {
		return nil
	}
	if in.given, err = config.ReadPlugin(in.pluginConfig.file); err != nil {
		return err
	}
	in.copied, in.hasGrant, err = config.ReadPluginChanges(in.pluginConfig.file)
	return err
}

// examine fetches the bundle, and loads it as the server will.
func (in *installation) examine(from string) error {
	ctx, stop := untilStopped(in.cmd)
	defer stop() // so that Ctrl-C at a question ends the process
	if err := in.fetch(ctx, from); err != nil {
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
	if in.plugin, err = tryPlugin(ctx, in.source(staged, likely)); err != nil {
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
		in.plugin, err = tryPlugin(ctx, again)
	}
	return err
}

// likelyRecord is the one with the name given or the same source, or else empty.
func (in *installation) likelyRecord() config.Record {
	at := slices.IndexFunc(in.file.Records, func(r config.Record) bool {
		return in.name != "" && r.Name == in.name || in.name == "" && cmp.Or(r.Origin, r.Path) == in.origin
	})
	if at < 0 {
		return config.Record{}
	}
	return in.file.Records[at]
}

// source is the bundle at path under a record's settings, as they will be after the edit.
func (in *installation) source(path string, r config.Record) runtime.Source {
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

func (in *installation) namespace() string { return in.plugin.Contribution().Namespace }

func (in *installation) claim(task app.PluginTask) app.PluginRequest {
	return app.PluginRequest{Task: task, Namespace: in.namespace(), Claimant: app.Publisher(in.plugin, in.origin)}
}

// checkData refuses early what the server would refuse at its next load.
func (in *installation) checkData(ctx context.Context) error {
	reply, err := in.pluginTask(ctx, in.claim(app.TaskTenure))
	switch {
	case errors.Is(err, errNoDatabase):
	case err != nil:
		tell(in.cmd, "The server will check whose data %s holds, which can't be done from here: %v", in.namespace(), err)
	case reply.Tenure.Taken:
		return reply.Tenure.Refusal(in.namespace())
	}
	return nil
}

// write puts the bundle under a name of its own, so that the one edit to the
// configuration is the moment at which the old version gives way to the new.
func (in *installation) write(grants []config.Change) (name string, err error) {
	digest := bundle.Digest(in.zip)
	use := "./" + installedFolder + "/" + installedName(in.namespace(), digest)
	path := filepath.Join(in.file.Dir, use)
	_, absent := os.Stat(path)
	if err := replaceFile(path, in.zip); err != nil {
		return "", err
	}
	changes := slices.Concat([]config.Change{
		config.Setting(use, "use"), config.Setting(in.origin, "source"),
		config.Setting(in.namespace(), "namespace"), config.Setting(digest, "digest"),
	}, switchesOn, in.copied, grants)
	name = cmp.Or(in.name, in.oldRecord().Name, in.namespace())
	if in.old == nil {
		err = in.file.Add(name, changes...)
	} else {
		err = in.file.Change(in.old.Record, slices.Insert(changes, 0, config.Setting(name, "name"))...)
	}
	switch {
	case err != nil && absent != nil:
		_ = os.Remove(path)
	case err == nil && in.old != nil && in.old.Path != path:
		discardInstalled(in.cmd, in.file, in.old.Record)
	}
	return name, err
}

func installedName(namespace, digest string) string {
	return fmt.Sprintf("%s-%.12s.zip", namespace, strings.TrimPrefix(digest, "sha256:"))
}

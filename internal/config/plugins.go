package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// pythonName matches DeerFlow's package.module:attribute.
var pythonName = regexp.MustCompile(`^[A-Za-z_][\w.]+:[A-Za-z_][\w.]*$`)

var digestForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// ReadPlugin reads a file that holds one plugin record's config, grant and
// limits. A whole record may be pasted in: its other keys have no effect.
func ReadPlugin(path string) (runtime.Source, error) {
	root, env, err := open(path)
	if err != nil {
		return runtime.Source{}, err
	}
	for _, key := range []string{"name", "use", "enabled", "required", "require_hooks", "ui", "source", "namespace", "digest"} {
		root.Get(key)
	}
	return PluginSettings(env, root)
}

// PluginSettings reads a record's config, grant and limits. It refuses an unknown key,
// since a misspelt limit or grant would leave the plugin with other powers than the operator meant.
func PluginSettings(e yamlfile.Environment, record *yamlfile.Node) (runtime.Source, error) {
	var settings struct {
		Config map[string]any  `yaml:"config"`
		Grant  hostfuncs.Grant `yaml:"grant"`
		Limits struct {
			Memory      yamlfile.Size     `yaml:"memory"`
			Timeout     yamlfile.Duration `yaml:"timeout"`
			Concurrency yamlfile.Count    `yaml:"concurrency"`
			Storage     yamlfile.Size     `yaml:"storage"`
			Jobs        yamlfile.Count    `yaml:"jobs"`
			DailyRuns   yamlfile.Count    `yaml:"daily_runs"`
		} `yaml:"limits"`
	}
	if err := cmp.Or(e.Bind(record, &settings), record.RefuseUnknown()); err != nil {
		return runtime.Source{}, err
	}
	if err := settings.Grant.Validate(); err != nil {
		return runtime.Source{}, record.Get("grant").Errorf("%w", err)
	}
	limits := settings.Limits
	if limits.Memory != 0 && (limits.Memory < 64<<10 || limits.Memory > 4<<30) {
		return runtime.Source{}, record.Get("limits").Get("memory").Errorf("expected a size from 64KiB to 4GiB, such as 128MiB")
	}
	return runtime.Source{
		Config: settings.Config,
		Grant:  settings.Grant,
		Limits: runtime.Limits{
			Memory:      int64(limits.Memory),
			Timeout:     time.Duration(limits.Timeout),
			Concurrency: int(limits.Concurrency),
			Storage:     int64(limits.Storage),
			Jobs:        int(limits.Jobs),
			DailyRuns:   int(limits.DailyRuns),
		},
	}, nil
}

func (l *loader) plugins(section *yamlfile.Node) error {
	if err := l.trustedKeys(section.Parent); err != nil {
		return err
	}
	lines := map[string]int{}
	l.Origins = map[string]string{}
	for _, item := range section.Items() {
		record, load, err := l.plugin(item)
		if err != nil {
			return err
		}
		if !record.Enabled {
			l.Off = append(l.Off, record.Name)
		}
		if !load {
			item.Skip()
			continue
		}
		if line, taken := lines[record.Name]; taken {
			return item.Errorf("the plugin on line %d is named %q too; give each its own name", line, record.Name)
		}
		lines[record.Name], l.Origins[record.Name] = item.Line, record.Origin
		l.Plugins = append(l.Plugins, record.Source)
	}
	return nil
}

func (l *loader) plugin(item *yamlfile.Node) (record Record, load bool, err error) {
	record, err = l.recordHead(item)
	switch {
	case err != nil || !record.Enabled:
		return record, false, err
	case record.Python != "" && (record.Required || record.RequireHooks):
		return record, false, item.Get("use").Errorf("%s", record.Python)
	case record.Python != "":
		l.Warnings = append(l.Warnings, record.Python)
		return record, false, nil
	}
	err = l.recordBody(item, &record)
	return record, true, err
}

// recordHead reads what says whether a record is loaded, and what it is called.
func (l *loader) recordHead(item *yamlfile.Node) (Record, error) {
	head := struct {
		Name         string `yaml:"name"`
		Use          string `yaml:"use"`
		Enabled      bool   `yaml:"enabled"`
		Required     bool   `yaml:"required"`
		RequireHooks bool   `yaml:"require_hooks"`
	}{Enabled: true}
	err := l.env.Bind(item, &head)
	if item.Kind != yamlfile.Mapping {
		err = item.Errorf("expected a record, such as {use: ./plugins/notes.zip, config: {enabled: true}}")
	}
	record := Record{Line: item.Line, Enabled: head.Enabled}
	record.Name, record.Required = cmp.Or(head.Name, head.Use), head.Required
	record.RequireHooks = head.RequireHooks
	if pythonName.MatchString(head.Use) {
		record.Python = l.howToBuild(item, record.Name, head.Use)
	} else if head.Use != "" {
		record.Path = l.resolve(head.Use)
		record.Name = cmp.Or(head.Name, strings.TrimSuffix(filepath.Base(record.Path), ".zip"))
	}
	return record, err
}

// howToBuild words the way from a DeerFlow record to one that loads.
func (l *loader) howToBuild(item *yamlfile.Node, name, use string) string {
	module, _, _ := strings.Cut(use, ":")
	out := filepath.Join(l.Dir, "plugins", module)
	if strings.ContainsAny(out, " &;()'$") {
		out = `"` + out + `"`
	}
	text := fmt.Sprintf("the Python plugin %s is not loaded, since it must first be built for the sandbox. "+
		"In the folder that has its pyproject.toml, run `deerflow plugin build . -o %s`, or give its wheel in place of the dot. "+
		"Then in its record write `use: ./plugins/%s`", name, out, module)
	if slices.ContainsFunc(item.Children, func(n *yamlfile.Node) bool { return n.Key == "package" }) {
		text += ", remove package:"
	}
	return text + " and move any path in its config: under /data, and run `deerflow reload`"
}

func (l *loader) recordBody(item *yamlfile.Node, record *Record) error {
	body := struct {
		UI        string `yaml:"ui"`
		Source    string `yaml:"source"`
		Namespace string `yaml:"namespace"`
		Digest    string `yaml:"digest"`
	}{UI: "isolated"}
	if err := l.env.Bind(item, &body); err != nil {
		return err
	}
	record.TrustedUI, record.Origin, record.Namespace, record.Digest = body.UI == "trusted", body.Source, body.Namespace, body.Digest
	settings, err := PluginSettings(l.env, item)
	record.Config, record.Grant, record.Limits = settings.Config, settings.Grant, settings.Limits
	switch {
	case err != nil:
		return err
	case record.Path == "":
		return item.Errorf("add use: with the path of the bundle's folder or zip")
	case body.UI != "isolated" && body.UI != "trusted":
		return item.Get("ui").Errorf("expected isolated or trusted")
	case body.Digest != "" && !digestForm.MatchString(body.Digest):
		return item.Get("digest").Errorf("expected sha256: and the 64 digits that sha256sum prints for the zip, in lower case")
	}
	return nil
}

// resolve gives the file that a path in the configuration means.
func (l *loader) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Dir, path)
}

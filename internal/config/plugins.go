package config

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// pythonName matches DeerFlow's package.module:attribute.
var pythonName = regexp.MustCompile(`^[A-Za-z_][\w.]+:[A-Za-z_][\w.]*$`)

// ReadPlugin reads a file that holds one plugin record's config, grant and
// limits. A whole record may be pasted in: its other keys have no effect.
func ReadPlugin(path string) (runtime.Source, error) {
	root, env, err := open(path)
	if err != nil {
		return runtime.Source{}, err
	}
	for _, key := range []string{"name", "use", "enabled", "required", "ui"} {
		root.get(key)
	}
	return env.pluginSettings(root)
}

// pluginSettings refuses an unknown key, since a misspelt limit or grant would
// leave the plugin with other powers than the operator meant.
func (e environment) pluginSettings(record *node) (runtime.Source, error) {
	var settings struct {
		Config map[string]any  `yaml:"config"`
		Grant  hostfuncs.Grant `yaml:"grant"`
		Limits struct {
			Memory      size     `yaml:"memory"`
			Timeout     duration `yaml:"timeout"`
			Concurrency count    `yaml:"concurrency"`
			Storage     size     `yaml:"storage"`
		} `yaml:"limits"`
	}
	if err := cmp.Or(e.bind(record, &settings), refuseUnknown(record)); err != nil {
		return runtime.Source{}, err
	}
	if err := settings.Grant.Validate(); err != nil {
		return runtime.Source{}, record.get("grant").errorf("%w", err)
	}
	limits := settings.Limits
	if limits.Memory != 0 && (limits.Memory < 64<<10 || limits.Memory > 4<<30) {
		return runtime.Source{}, record.get("limits").get("memory").errorf("expected a size from 64KiB to 4GiB, such as 128MiB")
	}
	return runtime.Source{
		Config: settings.Config,
		Grant:  settings.Grant,
		Limits: runtime.Limits{
			Memory:      int64(limits.Memory),
			Timeout:     time.Duration(limits.Timeout),
			Concurrency: int(limits.Concurrency),
			Storage:     int64(limits.Storage),
		},
	}, nil
}

func (l *loader) plugins(section *node) error {
	lines := map[string]int{}
	for _, record := range section.items() {
		source, load, err := l.plugin(record)
		if err != nil {
			return err
		}
		if !load {
			record.skip()
			continue
		}
		if line, taken := lines[source.Name]; taken {
			return record.errorf("the plugin on line %d is named %q too; give each its own name", line, source.Name)
		}
		lines[source.Name] = record.line
		l.Plugins = append(l.Plugins, source)
	}
	return nil
}

func (l *loader) plugin(record *node) (source runtime.Source, load bool, err error) {
	header := struct {
		Name     string `yaml:"name"`
		Use      string `yaml:"use"`
		Enabled  bool   `yaml:"enabled"`
		Required bool   `yaml:"required"`
		UI       string `yaml:"ui"`
	}{Enabled: true, UI: "isolated"}
	if record.kind != mapping {
		return source, false, record.errorf("expected a record, such as {use: ./plugins/notes.zip, config: {enabled: true}}")
	}
	if err := l.env.bind(record, &header); err != nil || !header.Enabled {
		return source, false, err
	}
	if pythonName.MatchString(header.Use) {
		if header.Required {
			return source, false, record.get("use").errorf("this required plugin is a Python package, which can't be loaded; use a WebAssembly bundle, or remove required: true")
		}
		l.Unsupported = append(l.Unsupported, "Python plugin "+cmp.Or(header.Name, header.Use))
		return source, false, nil
	}
	if source, err = l.env.pluginSettings(record); err != nil {
		return source, false, err
	}
	if header.Use == "" {
		return source, false, record.errorf("add use: with the path of the bundle's folder or zip")
	}
	if header.UI != "isolated" && header.UI != "trusted" {
		return source, false, record.get("ui").errorf("expected isolated or trusted")
	}
	source.Path, source.Required, source.TrustedUI = l.resolve(header.Use), header.Required, header.UI == "trusted"
	source.Name = cmp.Or(header.Name, strings.TrimSuffix(filepath.Base(source.Path), ".zip"))
	return source, true, nil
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

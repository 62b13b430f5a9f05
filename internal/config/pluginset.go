package config

import (
	"crypto/ed25519"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const trustedKeysKey = "trusted_keys"

// PluginSet is the part of the configuration that a reload reads again.
type PluginSet struct {
	// Plugins are the records to load.
	Plugins []runtime.Source
	// Off names the records that are switched off, and so are not among Plugins.
	Off []string
	// Origins has, by name, the source: of each plugin that was installed.
	Origins map[string]string
	// TrustedKeys, if there are any, are those of which one must have signed each bundle.
	TrustedKeys []ed25519.PublicKey
}

// LoadPlugins is Load for the plugins alone.
func LoadPlugins(path string) (PluginSet, error) {
	if lock, err := lockedfile.Open(path); err == nil { // a PluginFile is edited in place
		defer lock.Close()
	}
	l, root, err := openPlugins(path)
	if err != nil {
		return PluginSet{}, err
	}
	err = l.plugins(root.Get("plugins"))
	return l.PluginSet, err
}

func openPlugins(path string) (*loader, *yamlfile.Node, error) {
	root, env, err := open(path)
	if err != nil {
		return nil, nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(root.File))
	return &loader{Config: &Config{Dir: dir}, env: env}, root, err
}

// trustedKeys refuses a list that is empty or misspelt, since that would trust every bundle.
func (l *loader) trustedKeys(root *yamlfile.Node) error {
	section := root.Get(trustedKeysKey)
	for _, key := range root.Children {
		switch {
		case key == section && len(section.Items()) == 0:
			return key.Errorf("list at least one key, or remove this line to allow unsigned plugins")
		case key != section && spelling.Closest(key.Key, trustedKeysKey) != "":
			return key.Errorf("unknown key; did you mean %s?", trustedKeysKey)
		}
	}
	for _, item := range section.Items() {
		text, err := l.env.Expand(item)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(text, "ed25519:") {
			if text, err = yamlfile.ReadText(l.resolve(text)); err != nil {
				return item.Errorf("expected a public key, which begins with ed25519:, or the path of a .pub file that can be read")
			}
		}
		key, err := bundle.ParseKey(strings.TrimSpace(text))
		if err != nil {
			return item.Errorf("%w", err)
		}
		l.TrustedKeys = append(l.TrustedKeys, key)
	}
	return nil
}

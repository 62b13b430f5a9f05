package config

import (
	"crypto/ed25519"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/deerflow-wasm/deerflow/internal/spelling"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const trustedKeysKey = "trusted_keys"

// PluginSet is the part of the configuration that a reload reads again.
type PluginSet struct {
	// Plugins are the records to load.
	Plugins []runtime.Source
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
	err = l.plugins(root.get("plugins"))
	return l.PluginSet, err
}

func openPlugins(path string) (*loader, *node, error) {
	root, env, err := open(path)
	if err != nil {
		return nil, nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(root.file))
	return &loader{Config: &Config{Dir: dir}, env: env}, root, err
}

// trustedKeys refuses a list that is empty or misspelt, since that would trust every bundle.
func (l *loader) trustedKeys(root *node) error {
	section := root.get(trustedKeysKey)
	for _, key := range root.children {
		switch {
		case key == section && len(section.items()) == 0:
			return key.errorf("list at least one key, or remove this line to allow unsigned plugins")
		case key != section && spelling.Closest(key.key, trustedKeysKey) != "":
			return key.errorf("unknown key; did you mean %s?", trustedKeysKey)
		}
	}
	for _, item := range section.items() {
		text, err := l.env.expand(item)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(text, "ed25519:") {
			if text, err = readText(l.resolve(text)); err != nil {
				return item.errorf("expected a public key, which begins with ed25519:, or the path of a .pub file that can be read")
			}
		}
		key, err := bundle.ParseKey(strings.TrimSpace(text))
		if err != nil {
			return item.errorf("%w", err)
		}
		l.TrustedKeys = append(l.TrustedKeys, key)
	}
	return nil
}

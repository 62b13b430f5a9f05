package hostfuncs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// Grant is what the operator gives a plugin. The zero value gives nothing.
type Grant struct {
	// HTTP lists the hosts that the plugin may reach: a name (api.example.com),
	// its subdomains (*.example.com), an address (10.0.0.5), a range
	// (10.0.0.0/24), or any public address (*). All but a range may end in :port;
	// without one, every port is open.
	//
	// A loopback, private, link-local or otherwise special address is reached
	// only if it is listed itself, even when a listed name resolves to it.
	HTTP []string `yaml:"http,omitempty"`
	// Secrets are the values of {{secret:name}}, by name.
	Secrets map[string]Secret `yaml:"secrets,omitempty"`
	// Files opens the calling thread's files to the plugin.
	Files FileAccess `yaml:"files,omitempty"`
	// SharedStorage gives one scope of storage to all of the plugin's users, so
	// the plugin can pass one user's data to another.
	SharedStorage bool `yaml:"shared_storage,omitempty"`
}

// Secret is a credential that a plugin can send but not read.
type Secret struct {
	// Value replaces the placeholder in a header or a query.
	Value string `yaml:"value" json:"-"`
	// Hosts are where it may be sent, in the forms of Grant.HTTP except "*". It
	// goes over plain http only to an entry that is an address or localhost, or
	// has a port.
	Hosts []string `yaml:"hosts"`
}

// String leaves the value out, so that a printed Grant reveals nothing.
func (s Secret) String() string { return "secret for " + strings.Join(s.Hosts, ", ") }

// Validate names the first entry that is malformed, and says how to write it.
func (g Grant) Validate() error {
	names := slices.Sorted(maps.Keys(g.Secrets))
	if err := (Permissions{HTTP: g.HTTP, Secrets: names, Files: g.Files}).Validate(); err != nil {
		return err
	}
	for _, name := range names {
		if err := g.Secrets[name].validate(); err != nil {
			return fmt.Errorf("secrets: %s: %w", name, err)
		}
	}
	return nil
}

func (s Secret) validate() error {
	switch {
	case s.Value == "":
		return errors.New("value is empty")
	case strings.ContainsFunc(s.Value, unicode.IsControl) || strings.TrimSpace(s.Value) != s.Value:
		return errors.New("value has a line break or control character, or a space at either end")
	case len(s.Hosts) == 0:
		return errors.New("hosts is empty; list the hosts that may receive the secret")
	}
	for _, host := range s.Hosts {
		if _, err := hostrule.Parse(host); err != nil {
			return fmt.Errorf("hosts: %w", err)
		}
		if !hostrule.NamesHosts(host) {
			return fmt.Errorf("hosts: %q would let the plugin send the secret to its author; name the hosts", host)
		}
	}
	return nil
}

// Allowed gives what a plugin that asks for asked gets under g.
func (g Grant) Allowed(asked Permissions) Permissions {
	allowed := Permissions{
		HTTP:          hostrule.ParseAll(asked.HTTP).Intersect(hostrule.ParseAll(g.HTTP)),
		SharedStorage: asked.SharedStorage && g.SharedStorage,
	}
	for _, name := range asked.Secrets {
		if g.hasSecret(name) {
			allowed.Secrets = append(allowed.Secrets, name)
		}
	}
	for _, access := range []FileAccess{FilesRead, FilesWrite} {
		if asked.Files.includes(access) && g.Files.includes(access) {
			allowed.Files = access
		}
	}
	return allowed
}

// Missing gives the YAML to add to a plugin's record so that it gets all that
// it asks for, or "" if it already does.
func (g Grant) Missing(asked Permissions) string {
	return g.lacks(asked).grantYAML(asked.HTTP)
}

// With gives g and also all that asked lists, except secrets: only the operator
// has their values.
func (g Grant) With(asked Permissions) Grant {
	missing := g.lacks(asked)
	g.HTTP = slices.Concat(g.HTTP, missing.HTTP)
	g.SharedStorage = g.SharedStorage || missing.SharedStorage
	if missing.Files != "" {
		g.Files = missing.Files
	}
	return g
}

func (g Grant) lacks(asked Permissions) Permissions {
	missing := Permissions{SharedStorage: asked.SharedStorage && !g.SharedStorage}
	granted := hostrule.ParseAll(g.HTTP)
	for _, rule := range hostrule.ParseAll(asked.HTTP) {
		if !granted.Grants(rule) {
			missing.HTTP = append(missing.HTTP, rule.String())
		}
	}
	for _, name := range asked.Secrets {
		if !g.hasSecret(name) {
			missing.Secrets = append(missing.Secrets, name)
		}
	}
	if !g.Files.includes(asked.Files) {
		missing.Files = asked.Files
	}
	return missing
}

func (g Grant) hasSecret(name string) bool { return g.Secrets[name].validate() == nil }

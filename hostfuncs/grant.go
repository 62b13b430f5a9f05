package hostfuncs

import (
	"cmp"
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
	// UserSecrets are the secrets that each user may give the plugin, by name. One that
	// the plugin would connect by OAuth is pasted by the user if it has no OAuth here.
	UserSecrets map[string]UserSecret `yaml:"user_secrets,omitempty"`
	// Files opens the calling thread's files to the plugin.
	Files FileAccess `yaml:"files,omitempty"`
	// SharedStorage gives one scope of storage to all of the plugin's users, so
	// the plugin can pass one user's data to another.
	SharedStorage bool `yaml:"shared_storage,omitempty"`
	// Hooks lists the points at which the plugin's hooks may run.
	Hooks []HookPoint `yaml:"hooks,omitempty"`
	// Jobs lets the plugin run in the background for a user.
	Jobs bool `yaml:"jobs,omitempty"`
	// Webhooks lets the plugin take requests from other services for a user.
	Webhooks bool `yaml:"webhooks,omitempty"`
	// Model lets the plugin send messages to a model.
	Model ModelGrant `yaml:"model,omitempty"`
	// Threads opens the caller's conversations to the plugin.
	Threads ThreadAccess `yaml:"threads,omitempty"`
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
	if err := g.Permissions().Validate(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(g.Secrets)) {
		if err := g.Secrets[name].validate(); err != nil {
			return fmt.Errorf("secrets: %s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.UserSecrets)) {
		if o := g.UserSecrets[name].OAuth; o != nil && o.ClientID == "" {
			return fmt.Errorf("user_secrets: %s: oauth: client_id is empty; register a client with the provider", name)
		}
	}
	if g.Model.DailyTokens < 0 {
		return errors.New("model: daily_tokens must not be negative")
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
	return validateSecretHosts(s.Hosts)
}

func validateSecretHosts(hosts []string) error {
	for _, host := range hosts {
		if _, err := hostrule.Parse(host); err != nil {
			return fmt.Errorf("hosts: %w", err)
		}
		if !hostrule.NamesHosts(host) {
			return fmt.Errorf("hosts: %q would let the plugin send the secret to its author; name the hosts", host)
		}
	}
	return nil
}

// Permissions are all that g gives.
func (g Grant) Permissions() Permissions {
	return Permissions{
		HTTP: g.HTTP, Secrets: slices.Sorted(maps.Keys(g.Secrets)), UserSecrets: g.UserSecrets, Files: g.Files, SharedStorage: g.SharedStorage,
		Hooks: g.Hooks, Jobs: g.Jobs, Webhooks: g.Webhooks, Model: g.Model.Granted, Threads: g.Threads,
	}
}

// Allowed gives what a plugin that asks for asked gets under g.
func (g Grant) Allowed(asked Permissions) Permissions {
	has, _ := g.split(asked)
	return has
}

// Lacks gives the part of asked that g does not give.
func (g Grant) Lacks(asked Permissions) Permissions {
	_, lacks := g.split(asked)
	return lacks
}

// Missing gives the YAML to add to a plugin's record so that it gets all that
// it asks for, or "" if it already does.
func (g Grant) Missing(asked Permissions) string {
	return g.Lacks(asked).grantYAML(asked.HTTP)
}

// With gives g and also all that asked lists, except secrets and OAuth clients: only the
// operator has those.
func (g Grant) With(asked Permissions) Grant {
	missing := g.Lacks(asked)
	g.HTTP, g.Hooks = slices.Concat(g.HTTP, missing.HTTP), slices.Concat(g.Hooks, missing.Hooks)
	g.Files, g.Threads = cmp.Or(missing.Files, g.Files), cmp.Or(missing.Threads, g.Threads)
	g.SharedStorage = g.SharedStorage || missing.SharedStorage
	g.Jobs, g.Webhooks, g.Model.Granted = g.Jobs || missing.Jobs, g.Webhooks || missing.Webhooks, g.Model.Granted || missing.Model
	g.UserSecrets = maps.Clone(g.UserSecrets)
	for name, secret := range missing.UserSecrets {
		granted := g.UserSecrets[name]
		granted.Hosts = slices.Concat(granted.Hosts, lackingHosts(secret.Hosts, granted.Hosts))
		put(&g.UserSecrets, name, granted)
	}
	return g
}

// split divides what is asked for into what g gives and what it does not.
func (g Grant) split(asked Permissions) (has, lacks Permissions) {
	has.HTTP, lacks.HTTP = hostrule.ParseAll(asked.HTTP).Intersect(hostrule.ParseAll(g.HTTP)), lackingHosts(asked.HTTP, g.HTTP)
	has.Secrets, lacks.Secrets = partition(asked.Secrets, func(name string) bool { return g.Secrets[name].validate() == nil })
	has.Hooks, lacks.Hooks = partition(asked.Hooks, func(point HookPoint) bool { return slices.Contains(g.Hooks, point) })
	has.Files, lacks.Files = fileLevels.split(asked.Files, g.Files)
	has.Threads, lacks.Threads = threadLevels.split(asked.Threads, g.Threads)
	has.SharedStorage, lacks.SharedStorage = splitSwitch(asked.SharedStorage, g.SharedStorage)
	has.Jobs, lacks.Jobs = splitSwitch(asked.Jobs, g.Jobs)
	has.Webhooks, lacks.Webhooks = splitSwitch(asked.Webhooks, g.Webhooks)
	has.Model, lacks.Model = splitSwitch(asked.Model, g.Model.Granted)
	for name, secret := range asked.UserSecrets {
		granted, isGranted := g.UserSecrets[name]
		isGranted = isGranted && granted.validate() == nil
		allowed, whole := secret.within(granted)
		if isGranted {
			put(&has.UserSecrets, name, allowed)
		}
		if !isGranted || !whole {
			put(&lacks.UserSecrets, name, secret)
		}
	}
	return has, lacks
}

func splitSwitch(asked, granted bool) (has, lacks bool) { return asked && granted, asked && !granted }

func lackingHosts(asked, granted []string) (lacking []string) {
	given := hostrule.ParseAll(granted)
	for _, rule := range hostrule.ParseAll(asked) {
		if !given.Grants(rule) {
			lacking = append(lacking, rule.String())
		}
	}
	return lacking
}

func partition[T any](items []T, test func(T) bool) (passed, failed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}

// put sets a key of a map that may be nil.
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

package hostfuncs

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// FileAccess is how far a plugin may use the calling thread's files. The zero
// value is no access.
type FileAccess string

// The levels of FileAccess. FilesWrite includes reading.
const (
	FilesRead  FileAccess = "read"
	FilesWrite FileAccess = "write"
)

// ThreadAccess is how far a plugin may use its caller's conversations. The zero
// value is no access.
type ThreadAccess string

// The levels of ThreadAccess. ThreadsRun includes reading.
const (
	ThreadsRead ThreadAccess = "read"
	ThreadsRun  ThreadAccess = "run"
)

// levels lists the levels of an access from none up. Each includes those before it.
type levels[T ~string] []T

var (
	fileLevels   = levels[FileAccess]{"", FilesRead, FilesWrite}
	threadLevels = levels[ThreadAccess]{"", ThreadsRead, ThreadsRun}
)

func (l levels[T]) includes(has, need T) bool { return slices.Index(l, has) >= slices.Index(l, need) }

// split gives the level that is both asked for and granted, and the one asked for if that is higher.
func (l levels[T]) split(asked, granted T) (has, lacks T) {
	if l.includes(granted, asked) {
		return asked, ""
	}
	return l[max(0, slices.Index(l, granted))], asked
}

func (l levels[T]) validate(key string, level T) error {
	if !slices.Contains(l, level) {
		return fmt.Errorf("%s: %.80q is not %s or %s", key, string(level), l[1], l[2])
	}
	return nil
}

// HookPoint is a place in the agent's loop at which a hook runs.
type HookPoint string

// The values of HookPoint.
const (
	BeforeModel HookPoint = "before_model"
	BeforeTool  HookPoint = "before_tool"
	AfterTool   HookPoint = "after_tool"
	AfterRun    HookPoint = "after_run"
)

// Validate refuses a point that does not exist.
func (p HookPoint) Validate() error {
	if !slices.Contains([]HookPoint{BeforeModel, BeforeTool, AfterTool, AfterRun}, p) {
		return fmt.Errorf("%.80q is not %s, %s, %s or %s", string(p), BeforeModel, BeforeTool, AfterTool, AfterRun)
	}
	return nil
}

// Permissions are what a plugin asks for, in its declaration.
type Permissions struct {
	// HTTP lists hosts, in the forms of Grant.HTTP. Here "*" asks for whichever
	// hosts the operator grants.
	HTTP []string `json:"http,omitempty"`
	// Secrets lists the operator's secrets that the plugin writes as {{secret:name}}.
	Secrets []string `json:"secrets,omitempty"`
	// UserSecrets are those of which each user has their own, by name.
	UserSecrets map[string]UserSecret `json:"user_secrets,omitempty"`
	// Files asks for the calling thread's files.
	Files FileAccess `json:"files,omitempty"`
	// SharedStorage asks for one more scope of storage, common to all users.
	SharedStorage bool `json:"shared_storage,omitempty"`
	// Hooks lists the points at which the plugin's hooks run.
	Hooks []HookPoint `json:"hooks,omitempty"`
	// Jobs asks to run in the background for a user.
	Jobs bool `json:"jobs,omitempty"`
	// Webhooks asks to take requests from other services for a user.
	Webhooks bool `json:"webhooks,omitempty"`
	// Model asks to send messages to a model.
	Model bool `json:"model,omitempty"`
	// Threads asks for the caller's conversations.
	Threads ThreadAccess `json:"threads,omitempty"`
}

const (
	maxAskedEntries   = 256
	secretNamePattern = `[A-Za-z][A-Za-z0-9_]{0,63}`
)

var secretName = regexp.MustCompile(`^` + secretNamePattern + `$`)

// Validate names the first entry that is malformed, and says how to write it.
func (p Permissions) Validate() error {
	if max(len(p.HTTP), len(p.Secrets), len(p.Hooks)) > maxAskedEntries {
		return fmt.Errorf("http, secrets and hooks may each list at most %d entries", maxAskedEntries)
	}
	for _, host := range p.HTTP {
		if _, err := hostrule.Parse(host); err != nil {
			return fmt.Errorf("http: %w", err)
		}
	}
	for _, name := range p.Secrets {
		if !secretName.MatchString(name) {
			return fmt.Errorf("secrets: the name %.80q does not match %s", name, secretNamePattern)
		}
	}
	for _, point := range p.Hooks {
		if err := point.Validate(); err != nil {
			return fmt.Errorf("hooks: %w", err)
		}
	}
	return cmp.Or(p.validateUserSecrets(), fileLevels.validate("files", p.Files), threadLevels.validate("threads", p.Threads))
}

// entry is one key of some permissions: its value for a person, if it has one, and the YAML that grants it.
type entry struct{ key, text, yaml string }

// entries lists the keys that are set. It suggests secretHosts as the hosts of each of the operator's secrets.
func (p Permissions) entries(secretHosts []string) (list []entry) {
	add := func(isSet bool, key, text, yaml string) {
		if isSet {
			list = append(list, entry{key, text, yaml})
		}
	}
	hosts := yamlList(slices.DeleteFunc(slices.Clone(secretHosts), func(host string) bool { return !hostrule.NamesHosts(host) }))
	userSecrets := slices.Sorted(maps.Keys(p.UserSecrets))
	add(len(p.HTTP) > 0, "http", join(p.HTTP), yamlList(p.HTTP))
	add(len(p.Secrets) > 0, "secrets", join(p.Secrets), yamlMap(p.Secrets, func(name string) string {
		return fmt.Sprintf("{value: $%s, hosts: %s}", strings.ToUpper(name), hosts)
	}))
	add(len(userSecrets) > 0, "user_secrets", join(userSecrets), yamlMap(userSecrets, func(name string) string {
		return p.UserSecrets[name].grantYAML(name)
	}))
	add(p.Files != "", "files", string(p.Files), string(p.Files))
	add(p.SharedStorage, "shared_storage", "", "true")
	add(len(p.Hooks) > 0, "hooks", join(p.Hooks), "["+join(p.Hooks)+"]")
	add(p.Jobs, "jobs", "", "true")
	add(p.Webhooks, "webhooks", "", "true")
	add(p.Model, "model", "", "true")
	add(p.Threads != "", "threads", string(p.Threads), string(p.Threads))
	return list
}

// IsEmpty reports whether p has no permission at all.
func (p Permissions) IsEmpty() bool { return p.entries(nil) == nil }

// String gives the permissions on one line, for a person.
func (p Permissions) String() string {
	var parts []string
	for _, e := range p.entries(nil) {
		parts = append(parts, strings.TrimSuffix(e.key+": "+e.text, ": "))
	}
	return cmp.Or(strings.Join(parts, "; "), "none")
}

// grantYAML gives the one line of config.yaml that grants p, or "" if p is empty.
func (p Permissions) grantYAML(secretHosts []string) string {
	var parts []string
	for _, e := range p.entries(secretHosts) {
		parts = append(parts, e.key+": "+e.yaml)
	}
	if parts == nil {
		return ""
	}
	return "grant: {" + join(parts) + "}"
}

func join[T ~string](items []T) string {
	var text []string
	for _, item := range items {
		text = append(text, string(item))
	}
	return strings.Join(text, ", ")
}

func yamlString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func yamlList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = yamlString(item)
	}
	return "[" + join(quoted) + "]"
}

func yamlMap(keys []string, value func(key string) string) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = key + ": " + value(key)
	}
	return "{" + join(members) + "}"
}

package hostfuncs

import (
	"fmt"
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

// includes reports whether a allows all that other does.
func (a FileAccess) includes(other FileAccess) bool {
	return other == "" || a == FilesWrite || a == FilesRead && other == FilesRead
}

func (a FileAccess) validate() error {
	if a != "" && a != FilesRead && a != FilesWrite {
		return fmt.Errorf("files: %q is not read or write", string(a))
	}
	return nil
}

// Permissions are what a plugin asks for, in its declaration.
type Permissions struct {
	// HTTP lists hosts, in the forms of Grant.HTTP. Here "*" asks for whichever
	// hosts the operator grants.
	HTTP []string `json:"http,omitempty"`
	// Secrets lists the names that the plugin writes as {{secret:name}}.
	Secrets []string `json:"secrets,omitempty"`
	// Files asks for the calling thread's files.
	Files FileAccess `json:"files,omitempty"`
	// SharedStorage asks for one more scope of storage, common to all users.
	SharedStorage bool `json:"shared_storage,omitempty"`
}

const (
	maxAskedEntries   = 256
	secretNamePattern = `[A-Za-z][A-Za-z0-9_]{0,63}`
)

var secretName = regexp.MustCompile(`^` + secretNamePattern + `$`)

// Validate names the first entry that is malformed, and says how to write it.
func (p Permissions) Validate() error {
	if len(p.HTTP) > maxAskedEntries || len(p.Secrets) > maxAskedEntries {
		return fmt.Errorf("http and secrets may each list at most %d entries", maxAskedEntries)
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
	return p.Files.validate()
}

// String gives the permissions on one line, for a person.
func (p Permissions) String() string {
	var parts []string
	if len(p.HTTP) > 0 {
		parts = append(parts, "http: "+strings.Join(p.HTTP, ", "))
	}
	if len(p.Secrets) > 0 {
		parts = append(parts, "secrets: "+strings.Join(p.Secrets, ", "))
	}
	if p.Files != "" {
		parts = append(parts, "files: "+string(p.Files))
	}
	if p.SharedStorage {
		parts = append(parts, "shared_storage")
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, "; ")
}

// grantYAML gives the one line of config.yaml that grants p, or "" if p is
// empty. It suggests secretHosts as the hosts of each secret.
func (p Permissions) grantYAML(secretHosts []string) string {
	var parts []string
	if len(p.HTTP) > 0 {
		parts = append(parts, "http: "+yamlList(p.HTTP))
	}
	if len(p.Secrets) > 0 {
		hosts := yamlList(slices.DeleteFunc(slices.Clone(secretHosts), func(host string) bool { return !hostrule.NamesHosts(host) }))
		var secrets []string
		for _, name := range p.Secrets {
			secrets = append(secrets, fmt.Sprintf("%s: {value: $%s, hosts: %s}", name, strings.ToUpper(name), hosts))
		}
		parts = append(parts, "secrets: {"+strings.Join(secrets, ", ")+"}")
	}
	if p.Files != "" {
		parts = append(parts, "files: "+string(p.Files))
	}
	if p.SharedStorage {
		parts = append(parts, "shared_storage: true")
	}
	if parts == nil {
		return ""
	}
	return "grant: {" + strings.Join(parts, ", ") + "}"
}

func yamlList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = "'" + strings.ReplaceAll(item, "'", "''") + "'"
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

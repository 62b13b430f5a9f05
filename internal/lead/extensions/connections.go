package extensions

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const defaultCallTimeout = 10 * time.Minute

// Connection is an MCP server that is switched on, with its variables expanded.
type Connection struct {
	Server
	Name string
	// ToolPrefix goes before the name of each of its tools.
	ToolPrefix  string
	CallTimeout time.Duration
	// OAuth is nil if the entry says nothing of it.
	OAuth *OAuth
	// AccountKey names its users' stored tokens. It changes with its name or its URL.
	AccountKey string
	// Secrets are the values that must stay out of logs.
	Secrets []string
	// Warnings are about settings that are probably mistakes.
	Warnings []string
	// Fault, if not empty, says why the server can't be used.
	Fault string
}

// entry is a server as the file has it, with the keys that the HTTP API leaves alone.
type entry struct {
	Server
	ToolNamePrefix  *bool           `json:"tool_name_prefix"`
	ToolCallTimeout *float64        `json:"tool_call_timeout"`
	OAuth           json.RawMessage `json:"oauth"`
	// fault is what is wrong with how it is written. Its other fields then have what could be read.
	fault error
}

// UnmarshalJSON keeps a mistake within an entry to that entry, so that it stops no other server.
func (e *entry) UnmarshalJSON(data []byte) error {
	var members object
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	type plain entry
	e.fault = mistyped(json.Unmarshal(data, (*plain)(e)))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if isMisspeltSwitch(key, members[key]) {
			e.fault = fmt.Errorf(`unknown key %q; write "enabled": true or false`, key)
		}
	}
	return nil
}

// entryKeys are those that entry adds to serverKeys.
var entryKeys = []string{"tool_name_prefix", "tool_call_timeout", "oauth"}

// Connections gives the MCP servers that are switched on, sorted by name. A value that
// starts with $ is the name of a variable, which is empty if lookup doesn't have it.
func (f *File) Connections(lookup func(name string) (string, bool)) ([]Connection, error) {
	doc, err := f.read()
	if err != nil {
		return nil, err
	}
	entries, err := doc.section("mcpServers")
	if err != nil {
		return nil, err
	}
	var list []Connection
	for _, name := range slices.Sorted(maps.Keys(doc.typed.Servers)) {
		e := doc.typed.Servers[name]
		c := Connection{Server: e.withDefaults(), Name: name, AccountKey: accountKey(name, e.Server), CallTimeout: defaultCallTimeout}
		if !*c.Enabled {
			continue
		}
		if err := cmp.Or(e.fault, c.readOAuth(e.OAuth), c.expand(lookup), c.tune(e), c.check(name), c.checkURL(), c.OAuth.check()); err != nil {
			c.Fault = err.Error()
		}
		for _, key := range slices.Sorted(maps.Keys(entries[name])) {
			if !slices.Contains(serverKeys, key) && !slices.Contains(entryKeys, key) {
				c.Warnings = append(c.Warnings, fmt.Sprintf("the key %q is not supported, and has no effect", key))
			}
		}
		if doc.hasInterceptors() {
			c.Warnings = append(c.Warnings, "mcpInterceptors is not supported, so its calls go without them")
		}
		list = append(list, c)
	}
	return list, nil
}

// hasInterceptors says whether the file names Python code for DeerFlow to run before each
// call of an MCP tool, which may be what checks the call or gives it credentials.
func (d *document) hasInterceptors() bool {
	// Its value is one quoted name, or a list of them.
	return slices.Contains(d.raw["mcpInterceptors"], '"')
}

func (c *Connection) tune(e entry) error {
	if e.ToolNamePrefix == nil || *e.ToolNamePrefix {
		c.ToolPrefix = c.Name + "_"
	}
	if seconds := e.ToolCallTimeout; seconds != nil {
		if *seconds <= 0 || *seconds > 86400 {
			return errors.New("tool_call_timeout is in seconds, above 0 and up to 86400")
		}
		c.CallTimeout = time.Duration(*seconds * float64(time.Second))
	}
	return nil
}

func (c *Connection) checkURL() error {
	if c.Type != "stdio" && !isAddress(c.URL) {
		return errors.New("the url must be an address that starts with http:// or https://")
	}
	return nil
}

var (
	wholeVariable = regexp.MustCompile(`^\$[A-Za-z_][A-Za-z0-9_]*$`)
	innerVariable = regexp.MustCompile(`\$\{?[A-Z][A-Z0-9_]+`)
)

// expand changes the maps and the slice of c, which the caller must own.
func (c *Connection) expand(lookup func(string) (string, bool)) (err error) {
	const rule = "a variable must be the whole value, written $NAME with no braces"
	expanded := func(key, text string) string {
		switch {
		case wholeVariable.MatchString(text):
			value, ok := lookup(text[1:])
			if !ok {
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s: the variable %s is not set, and counts as empty", key, text[1:]))
			}
			text, c.Secrets = value, append(c.Secrets, value)
		case strings.HasPrefix(text, "$"):
			err = cmp.Or(err, fmt.Errorf("%s: %s", key, rule))
		case innerVariable.MatchString(text):
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s is used as it is written: %s", key, rule))
		}
		c.Secrets = append(c.Secrets, urlSecrets(text)...)
		return text
	}
	c.Command, c.URL = expanded("command", c.Command), expanded("url", c.URL)
	c.expandOAuth(expanded)
	for i, arg := range c.Args {
		c.Args[i] = expanded(fmt.Sprintf("args[%d]", i), arg)
	}
	for _, values := range []map[string]string{c.Env, c.Headers} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			values[key] = expanded(key, values[key])
			c.Secrets = append(c.Secrets, values[key], strings.TrimPrefix(values[key], "Bearer "))
		}
	}
	return err
}

package extensions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Server is one MCP server. Values are as the file has them, so a $VARIABLE is
// not expanded.
type Server struct {
	// Enabled defaults to true.
	Enabled *bool `json:"enabled,omitempty"`
	// Type is "stdio", "sse" or "http". The default is "http" if there is only a URL, or else "stdio".
	Type string `json:"type,omitempty"`
	// Transport is another spelling of Type. Servers folds it into Type.
	Transport   string            `json:"transport,omitempty"`
	Command     string            `json:"command,omitempty"`
	Args        []string          `json:"args,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	URL         string            `json:"url,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	Description string            `json:"description,omitempty"`
}

// serverKeys are Server's keys. Any other key of an entry is neither shown,
// since it may be a secret, nor changed.
var serverKeys = []string{"enabled", "type", "transport", "command", "args", "env", "url", "headers", "description"}

func (s Server) withDefaults() Server {
	s.Type, s.Transport = cmp.Or(s.Type, s.Transport), ""
	switch s.Type { // as other hosts' files have it
	case "":
		s.Type = "stdio"
		if s.Command == "" && s.URL != "" {
			s.Type = "http"
		}
	case "streamable-http", "streamable_http", "streamableHttp":
		s.Type = "http"
	}
	s.Enabled = cmp.Or(s.Enabled, new(true))
	return s
}

func (s Server) check(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("the name is empty")
	case !slices.Contains([]string{"stdio", "sse", "http"}, s.Type):
		return fmt.Errorf("type is %q; use stdio, sse or http", s.Type)
	case *s.Enabled && s.Type == "stdio" && s.Command == "":
		return errors.New("a stdio server needs a command")
	case *s.Enabled && s.Type != "stdio" && s.URL == "":
		return fmt.Errorf("an %s server needs a url", s.Type)
	}
	return nil
}

// Servers gives the MCP servers by name, with defaults filled in and secrets
// shown as Mask.
func (f *File) Servers() (map[string]Server, error) {
	doc, err := f.read()
	if err != nil {
		return nil, err
	}
	servers := make(map[string]Server, len(doc.typed.Servers))
	for name, server := range doc.typed.Servers {
		servers[name] = server.withDefaults().masked()
	}
	return servers, nil
}

// SetServers replaces the set of MCP servers. A value that is sent back as
// Servers masked it keeps what the file has.
func (f *File) SetServers(servers map[string]Server) error {
	return f.editServers(func(doc *document, entries map[string]object) (err error) {
		maps.DeleteFunc(entries, func(name string, _ object) bool {
			_, kept := servers[name]
			return !kept
		})
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			stored, exists := doc.typed.Servers[name]
			// One that is sent back as it was shown stays as it is written, even if that is wrong.
			if exists && sameJSON(servers[name].withDefaults(), stored.withDefaults().cloned().masked()) {
				continue
			}
			if entries[name], err = replaced(name, entries[name], stored.Server, servers[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func sameJSON(a, b Server) bool {
	first, _ := marshal(a) // Strings always encode.
	second, _ := marshal(b)
	return bytes.Equal(first, second)
}

// replaced gives an entry with server's keys in place of its own.
func replaced(name string, entry object, stored, server Server) (object, error) {
	server, err := server.withDefaults().unmasked(stored)
	if err = cmp.Or(err, server.check(name)); err != nil {
		return nil, fmt.Errorf("%w: MCP server %q: %w", ErrInvalid, name, err)
	}
	return overlay(entry, server)
}

func (f *File) editServers(change func(doc *document, entries map[string]object) error) error {
	err := f.edit("mcpServers", change)
	if then := f.serversSet.Load(); err == nil && then != nil {
		(*then)()
	}
	return err
}

// AfterSetServers has then called whenever an edit has changed the servers.
func (f *File) AfterSetServers(then func()) { f.serversSet.Store(&then) }

func overlay(stored object, server Server) (object, error) {
	for _, key := range serverKeys {
		delete(stored, key)
	}
	data, err := marshal(server)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &stored)
	return stored, err
}

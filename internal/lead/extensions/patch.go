package extensions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

var (
	// ErrExists means that a server has the name of one that was to be added.
	ErrExists = errors.New("an MCP server has that name already")
	// ErrNoServer means that a server that was to be changed is not there.
	ErrNoServer = errors.New("no such MCP server")
)

// AddServer adds one server, and leaves the others as they are.
func (f *File) AddServer(name string, server Server) error {
	return f.editServers(func(_ *document, entries map[string]object) (err error) {
		if _, taken := entries[name]; taken {
			return ErrExists
		}
		entries[name], err = replaced(name, nil, Server{}, server)
		return err
	})
}

// RemoveServer removes one server, if it is there.
func (f *File) RemoveServer(name string) error {
	return f.editServers(func(_ *document, entries map[string]object) error {
		delete(entries, name)
		return nil
	})
}

// PatchServer applies a JSON merge patch (RFC 7396) to one server, so that a change which another
// person has made to any other key, variable or header stays. A server can always be switched off.
func (f *File) PatchServer(name string, patch map[string]json.RawMessage) error {
	return f.editServers(func(doc *document, entries map[string]object) error {
		stored, ok := entries[name]
		if !ok {
			return ErrNoServer
		}
		patched, err := patched(stored, doc.typed.Servers[name].Server, patch)
		if err == nil {
			entries[name] = patched
			if len(patch) == 1 && string(patch["enabled"]) == "false" {
				return nil
			}
			var e entry
			data, _ := marshal(patched) // Its values were decoded, or encoded here.
			err = cmp.Or(json.Unmarshal(data, &e), e.fault, e.withDefaults().check(name))
		}
		if err != nil {
			return fmt.Errorf("%w: MCP server %q: %w", ErrInvalid, name, err)
		}
		return nil
	})
}

func patched(stored object, typed Server, patch object) (object, error) {
	var given Server
	data, _ := marshal(patch) // Its values were decoded.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil {
		return nil, mistyped(err)
	}
	given, err := given.unmasked(typed)
	out := object{}
	maps.Copy(out, stored)
	for key, value := range patch {
		switch {
		case !slices.Contains(serverKeys, key):
			err = errors.Join(err, fmt.Errorf("unknown key %q", key))
		case string(value) == "null":
			delete(out, key)
		case key == "env":
			err = errors.Join(err, out.merge(key, value, given.Env))
		case key == "headers":
			err = errors.Join(err, out.merge(key, value, given.Headers))
		case key == "args":
			err = errors.Join(err, out.set(key, given.Args))
		case key == "url":
			err = errors.Join(err, out.set(key, given.URL))
		default:
			out[key] = value
		}
	}
	if patch["type"] != nil {
		delete(out, "transport")
	}
	if patch["enabled"] != nil { // It says what any slip was meant to say.
		maps.DeleteFunc(out, isMisspeltSwitch)
	}
	return out, err
}

// merge changes the members that patch names, in the object at key, to their values. null removes one.
func (o object) merge(key string, patch json.RawMessage, values map[string]string) error {
	var named, members object
	_ = json.Unmarshal(patch, &named) // It has been decoded as a map.
	if json.Unmarshal(o[key], &members) != nil || members == nil {
		members = object{}
	}
	for name, value := range named {
		if string(value) == "null" {
			delete(members, name)
		} else if err := members.set(name, values[name]); err != nil {
			return err
		}
	}
	return o.set(key, members)
}

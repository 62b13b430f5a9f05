package pdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/pdk/internal/shape"
)

// installed is a plugin that has taken the operator's config.
type installed struct {
	declaration declaration
	routes      map[string]route // by kind/name
}

type route struct {
	Handler
	check *shape.Shape // nil where the author gave a schema
}

type declaration struct {
	APIVersion  int               `json:"api_version"`
	Namespace   string            `json:"namespace"`
	Title       string            `json:"title"`
	Description string            `json:"description,omitempty"`
	Version     string            `json:"version,omitempty"`
	Enabled     bool              `json:"enabled"`
	Fields      []declaredField   `json:"fields,omitempty"`
	Frontend    Frontend          `json:"frontend,omitzero"`
	Backend     []declaredHandler `json:"backend,omitempty"`
	Tools       []declaredHandler `json:"tools,omitempty"`
	Permissions Permissions       `json:"permissions,omitzero"`
	Reseeds     bool              `json:"reseeds,omitempty"`
}

type declaredField struct {
	Field
	Kind string `json:"kind"`
}

type declaredHandler struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Group       string `json:"group,omitempty"`
	InputSchema any    `json:"input_schema,omitempty"`
}

// install applies the operator's config to p and declares it. It checks only
// what the declaration can't show: the rules themselves are the host's.
func install(p Plugin, input []byte) (_ *installed, err error) {
	defer catchPanic(&err)
	request := struct{ Config json.RawMessage }{json.RawMessage("{}")}
	if err := json.Unmarshal(input, &request); err != nil {
		return nil, fmt.Errorf("the input of install: %w", err)
	}
	p.Fields, p.Handlers = slices.Clone(p.Fields), slices.Clone(p.Handlers)
	if err := p.applyConfig(request.Config); err != nil {
		return nil, err
	}
	if p.Install != nil {
		if err := p.Install(&p, request.Config); err != nil {
			return nil, err
		}
	}

	in := &installed{routes: map[string]route{}, declaration: declaration{
		APIVersion: 1, Namespace: p.Namespace, Title: p.Title, Description: p.Description, Version: p.Version,
		Enabled: p.Enabled, Frontend: p.Frontend, Permissions: p.Permissions,
	}}
	for _, f := range p.Fields {
		if kindOf(f.Default) == "" {
			return nil, fmt.Errorf("field %q: Default must be a bool, an int or a string, not %T", f.Key, f.Default)
		}
		in.declaration.Fields = append(in.declaration.Fields, declaredField{f, kindOf(f.Default)})
	}
	for _, h := range p.Handlers {
		if err := in.add(h); err != nil {
			return nil, fmt.Errorf("%s %q: %w", h.kind, h.name, err)
		}
	}
	return in, nil
}

func (p *Plugin) applyConfig(object json.RawMessage) error {
	var config map[string]json.RawMessage
	if err := json.Unmarshal(object, &config); err != nil {
		return fmt.Errorf("config: %w", err)
	}
	enabled, err := configured(config, "enabled", p.Enabled)
	if err != nil {
		return err
	}
	p.Enabled = enabled.(bool)
	for i, f := range p.Fields {
		p.Fields[i].Default, err = configured(config, f.Key, f.Default)
		if err != nil {
			return err
		}
	}
	return nil
}

// configured gives config's value for the key, of the type of declared, or else declared.
func configured(config map[string]json.RawMessage, key string, declared any) (any, error) {
	raw, ok := config[key]
	if !ok || kindOf(declared) == "" {
		return declared, nil
	}
	value := reflect.New(reflect.TypeOf(declared))
	if string(raw) == "null" || json.Unmarshal(raw, value.Interface()) != nil {
		return nil, fmt.Errorf("%s: expected %s, in the plugin's config", key, kindOf(declared))
	}
	return value.Elem().Interface(), nil
}

func kindOf(value any) string {
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool:
		return "boolean"
	case v.CanInt():
		return "integer"
	case v.Kind() == reflect.String:
		return "string"
	}
	return ""
}

func (in *installed) add(h Handler) (err error) {
	r := route{Handler: h}
	var schema any = json.RawMessage(h.schema)
	switch {
	case h.run == nil:
		return errors.New("a Handler must come from pdk.Action or pdk.Tool")
	case h.kind == "action" && (h.schema != "" || h.group != ""):
		return errors.New("only a tool has a schema or a group")
	case h.schema == "":
		r.check, err = shape.Of(h.in, h.extraKeys)
		if err != nil {
			return fmt.Errorf("input: %w", err)
		}
		schema = r.check
	case !json.Valid([]byte(h.schema)):
		return errors.New("the schema is not JSON")
	}
	in.routes[h.kind+"/"+h.name] = r
	if d := &in.declaration; h.kind == "tool" {
		d.Tools = append(d.Tools, declaredHandler{h.name, h.description, h.group, schema})
	} else {
		d.Backend = append(d.Backend, declaredHandler{Name: h.name})
	}
	return nil
}

// invoke runs the handler that the host names.
func (in *installed) invoke(conn host.Conn, input []byte) (_ []byte, err error) {
	defer catchPanic(&err)
	name := must(conn.Call0(host.Handler))
	r, ok := in.routes[string(name)]
	if !ok {
		return nil, fmt.Errorf("the plugin has no handler %s", name)
	}
	return r.run(&Call{conn}, input, r.check)
}

// catchPanic turns a panic into an error that lists the author's frames.
func catchPanic(err *error) {
	value := recover()
	if value == nil {
		return
	}
	text := fmt.Sprint("panic: ", value)
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.Contains(frame.Function, "/pdk.newHandler") || strings.HasSuffix(frame.Function, "/pdk.install") {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			text += "\n\t" + frame.Function + " at " + frame.File + ":" + strconv.Itoa(frame.Line)
		}
	}
	*err = errors.New(text)
}

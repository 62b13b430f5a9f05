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
	check *shape.Shape // nil except for an action, or a tool whose schema is made from its type
}

type declaration struct {
	APIVersion  int               `json:"api_version"`
	Namespace   string            `json:"namespace"`
	Title       string            `json:"title"`
	Description string            `json:"description,omitempty"`
	Version     string            `json:"version,omitempty"`
	Enabled     bool              `json:"enabled"`
	DataVersion int               `json:"data_version,omitempty"`
	Fields      []declaredField   `json:"fields,omitempty"`
	Frontend    Frontend          `json:"frontend,omitzero"`
	Backend     []declaredHandler `json:"backend,omitempty"`
	Tools       []declaredHandler `json:"tools,omitempty"`
	Hooks       []declaredHandler `json:"hooks,omitempty"`
	Jobs        []declaredHandler `json:"jobs,omitempty"`
	Webhooks    []declaredHandler `json:"webhooks,omitempty"`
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
	On          string `json:"on,omitempty"`
	Verify      any    `json:"verify,omitempty"`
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
		Enabled: p.Enabled, DataVersion: p.DataVersion, Frontend: p.Frontend, Permissions: p.Permissions,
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
	if _, migrates := in.routes["migrate/migrate"]; migrates != (p.DataVersion > 1) {
		return nil, errors.New("a DataVersion over 1 and a pdk.Migrate handler each need the other")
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
	r, d := route{Handler: h}, &in.declaration
	declared := declaredHandler{Name: h.name, Description: h.description, Group: h.group, On: h.on, Verify: h.verify}
	switch {
	case h.run == nil:
		return errors.New("a Handler must come from pdk.Action, pdk.Tool or their like")
	case h.kind != "tool" && (h.schema != "" || h.group != ""):
		return errors.New("only a tool has a schema or a group")
	case h.kind != "webhook" && h.verify != nil:
		return errors.New("only a webhook verifies a signature")
	case h.schema != "":
		if !json.Valid([]byte(h.schema)) {
			return errors.New("the schema is not JSON")
		}
		declared.InputSchema = json.RawMessage(h.schema)
	case h.kind == "action" || h.kind == "tool":
		r.check, err = shape.Of(h.in, h.extraKeys)
		if err != nil {
			return fmt.Errorf("input: %w", err)
		}
		if h.kind == "tool" {
			declared.InputSchema = r.check
		}
	}
	var list *[]declaredHandler
	switch h.kind {
	case "action":
		list = &d.Backend
	case "tool":
		list = &d.Tools
	case "hook":
		list = &d.Hooks
	case "job":
		list = &d.Jobs
	case "webhook":
		list = &d.Webhooks
	}
	key := h.kind + "/" + h.name
	if list != nil {
		*list = append(*list, declared)
	} else if _, repeated := in.routes[key]; repeated {
		return errors.New("a plugin has only one; have it go by the version that it is given")
	}
	in.routes[key] = r
	return nil
}

// invoke runs the handler that the host names.
func (in *installed) invoke(conn host.Conn, input source) (_ []byte, err error) {
	defer catchPanic(&err)
	name := must(conn.Call0(host.Handler))
	r, ok := in.routes[string(name)]
	if !ok {
		return nil, fmt.Errorf("the plugin has no handler %s", name)
	}
	output, err := r.run(&Call{conn}, input, r.check)
	if public, ok := errors.AsType[refusal](err); ok {
		conn.Call1(public.tell, []byte(public.Error()))
	}
	return output, err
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
	beforeLast := text
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasSuffix(frame.Function, "/pdk.(*installed).invoke") {
			text = beforeLast // The last frame is the handler's run.
			break
		}
		if strings.HasSuffix(frame.Function, "/pdk.install") {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			beforeLast = text
			text += "\n\t" + frame.Function + " at " + frame.File + ":" + strconv.Itoa(frame.Line)
		}
	}
	*err = errors.New(text)
}

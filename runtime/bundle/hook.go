package bundle

import (
	stdjson "encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// MaxHookBytes bounds a hook's input, and its result.
const MaxHookBytes = 16 << 20

// HookResult is what a hook may return in place of null. Each point takes its own keys, and one at a time.
type HookResult struct {
	// Context is text for the model, and Messages replace the request's. They are before_model's.
	Context  *string             `json:"context"`
	Messages []hostfuncs.Message `json:"messages"`
	// Deny, Ask and Args are before_tool's.
	Deny *string            `json:"deny"`
	Ask  *string            `json:"ask"`
	Args stdjson.RawMessage `json:"args"`
	// Text is after_tool's.
	Text *string `json:"text"`
}

// ReadHookResult decodes the result of a hook at a point. It refuses what the host would otherwise
// ignore, since a misspelt "deny" must not let a call through.
func ReadHookResult(on hostfuncs.HookPoint, text []byte) (r HookResult, err error) {
	if on == hostfuncs.AfterRun {
		return r, nil
	}
	shape := map[hostfuncs.HookPoint]string{
		hostfuncs.BeforeModel: `{"context": "…"} or {"messages": […]}`,
		hostfuncs.BeforeTool:  `{"deny": "…"}, {"ask": "…"} or {"args": {…}}`,
		hostfuncs.AfterTool:   `{"text": "…"}`,
	}[on]
	wrong := fmt.Errorf("a hook at %s returns null, or %s", on, shape)
	// JavaScript makes half of a surrogate pair by slicing a string, and that must not withhold a result.
	if err := json.Unmarshal(text, &r, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
			return r, fmt.Errorf("%w; %.200s does not fit", wrong, semantic.JSONPointer)
		}
		return r, wrong
	}
	if absent(jsontext.Value(r.Args)) {
		r.Args = nil
	}
	count := func(keys ...bool) (n int) {
		for _, isSet := range keys {
			if isSet {
				n++
			}
		}
		return n
	}
	set := map[hostfuncs.HookPoint]int{
		hostfuncs.BeforeModel: count(r.Context != nil, r.Messages != nil),
		hostfuncs.BeforeTool:  count(r.Deny != nil, r.Ask != nil, r.Args != nil),
		hostfuncs.AfterTool:   count(r.Text != nil),
	}
	all := set[hostfuncs.BeforeModel] + set[hostfuncs.BeforeTool] + set[hostfuncs.AfterTool]
	if all > 1 || all != set[on] || r.Args != nil && jsontext.Value(r.Args).Kind() != '{' {
		return r, wrong
	}
	return r, nil
}

func checkHookResult(h *Handler, result []byte) error {
	if string(result) == "null" {
		return nil
	}
	_, err := ReadHookResult(h.On, result)
	return err
}

func decodeHook(c *checker, item jsontext.Value, r Rule, at place) (Handler, bool) {
	var in struct {
		Name   string              `json:"name"`
		On     hostfuncs.HookPoint `json:"on"`
		Export string              `json:"export"`
	}
	ok := c.decode(item, &in, r, at)
	return Handler{Name: in.Name, Export: in.Export, On: in.On}, ok
}

func checkHook(c *checker, h *Handler, at place) {
	if err := h.On.Validate(); err != nil {
		c.report(ruleHook, at.at("on"), "%v", err)
	}
}

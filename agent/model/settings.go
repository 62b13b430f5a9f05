package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

type object = map[string]any

// settings is a Config with thinking either on or off. It is shared by requests.
type settings struct {
	Overrides
	thinks bool
}

func resolveSettings(c Config) (thinking, plain settings, err error) {
	base := Overrides{
		Model: c.Model, MaxTokens: c.MaxTokens, Temperature: c.Temperature, TopP: c.TopP,
		ReasoningEffort: c.ReasoningEffort, Thinking: c.Thinking, ExtraBody: c.ExtraBody,
	}
	on := base.with(c.WhenThinkingEnabled)
	off := base
	if off.Thinking != nil {
		off.Thinking = object{"type": "disabled"}
	}
	if c.WhenThinkingDisabled != nil {
		off = off.with(c.WhenThinkingDisabled)
	} else {
		if on.Thinking != nil {
			off.Thinking = object{"type": "disabled"}
		}
		if c.WhenThinkingEnabled != nil {
			off.ExtraBody = switchOff(base.ExtraBody, c.WhenThinkingEnabled.ExtraBody)
		}
	}
	if _, err := json.Marshal([]Overrides{on, off}); err != nil {
		return thinking, plain, fmt.Errorf("a setting cannot be sent as JSON: %w", err)
	}
	return settings{on, true}, settings{off, false}, nil
}

func (o Overrides) with(over *Overrides) Overrides {
	if over == nil {
		return o
	}
	o.Model = cmp.Or(over.Model, o.Model)
	o.MaxTokens = cmp.Or(over.MaxTokens, o.MaxTokens)
	o.Temperature = cmp.Or(over.Temperature, o.Temperature)
	o.TopP = cmp.Or(over.TopP, o.TopP)
	o.ReasoningEffort = cmp.Or(over.ReasoningEffort, o.ReasoningEffort)
	if over.Thinking != nil {
		o.Thinking = over.Thinking
	}
	if over.ExtraBody != nil {
		o.ExtraBody = over.ExtraBody
	}
	return o
}

// switchOff returns base, with each switch that enabled turns on turned off.
func switchOff(base, enabled object) object {
	off := copyOf(base)
	for key, value := range enabled {
		_, isBool := value.(bool)
		nested, isObject := value.(object)
		switch {
		case isBool && (key == "enable_thinking" || key == "thinking"):
			off[key] = false
		case isObject && key == "thinking":
			off[key] = object{"type": "disabled"}
		case isObject && key == "chat_template_kwargs":
			inBase, _ := base[key].(object)
			off[key] = switchOff(inBase, nested)
		}
	}
	return off
}

// finish adds "thinking" and extra_body, which has the last word, to the members
// that a protocol derived from the settings.
func (s settings) finish(body object) object {
	if s.Thinking != nil {
		body["thinking"] = s.Thinking
	}
	maps.Copy(body, s.ExtraBody)
	maps.DeleteFunc(body, func(_ string, value any) bool { return value == nil })
	return body
}

// sampling adds the members that all but Anthropic's API have, if they are set.
func (s settings) sampling(body object, maxTokensKey string) {
	if s.MaxTokens > 0 {
		body[maxTokensKey] = s.MaxTokens
	}
	if s.Temperature != nil {
		body["temperature"] = *s.Temperature
	}
	if s.TopP != nil {
		body["top_p"] = *s.TopP
	}
}

// thinkingType reads a request's thinking.type.
func thinkingType(body object) string {
	thinking, _ := body["thinking"].(object)
	kind, _ := thinking["type"].(string)
	return kind
}

// copyOf returns a map to write to: a copy of value if that is one.
func copyOf(value any) object {
	from, _ := value.(object)
	to := make(object, len(from))
	maps.Copy(to, from)
	return to
}

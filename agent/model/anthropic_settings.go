package model

import (
	"cmp"
	"fmt"
	"strconv"
)

const minThinkingBudget = 1024

// anthropicBody gives the members that come from the settings. Whatever kind of thinking
// they ask for is sent as the kind that the model has, so a configuration outlives its model.
func anthropicBody(a *attempt) object {
	s, model := a.settings, a.lessons.traits
	body := object{"model": s.Model, "max_tokens": s.MaxTokens}
	switch {
	case s.thinks && a.remote.profile.family == claudeFamily:
		body["thinking"] = object{"type": "adaptive"}
	case s.thinks:
		body["thinking"] = object{"type": "enabled"}
	case model.thinks && a.remote.config.SupportsThinking:
		body["thinking"] = object{"type": "disabled"}
	}
	body = s.finish(body)
	if effort := s.ReasoningEffort; effort != "" {
		if effort == "minimal" || effort == "none" {
			effort = "low"
		}
		config := copyOf(body["output_config"])
		config["effort"] = effort
		body["output_config"] = config
	}

	thinking, kind := copyOf(body["thinking"]), thinkingType(body)
	if kind == "disabled" {
		thinking, kind = object{}, model.off
		if kind == "" {
			delete(body, "thinking")
		}
	}
	switch {
	case body["thinking"] == nil && !model.binds:
		return body
	case kind != "" && kind != "enabled" && kind != "adaptive":
		thinking["type"] = kind
	case !model.budget || model.adaptive && kind == "adaptive":
		adaptiveThinking(thinking, a)
	default:
		limit := integer(body["max_tokens"])
		half := min(limit, cmp.Or(a.remote.thinking.MaxTokens, anthropicMaxTokens)) / 2
		budget := max(cmp.Or(integer(thinking["budget_tokens"]), half), minThinkingBudget)
		if budget >= limit {
			body["max_tokens"] = budget + limit
		}
		thinking["type"], thinking["budget_tokens"] = "enabled", budget
	}
	body["thinking"] = thinking
	return body
}

func adaptiveThinking(thinking object, a *attempt) {
	thinking["type"] = "adaptive"
	delete(thinking, "budget_tokens")
	// Newer models send only a signature unless they are asked for more.
	if a.settings.thinks && thinking["display"] == nil {
		thinking["display"] = "summarized"
	}
	// The date, a new tool or a compaction changes the prompt that earlier thinking is bound to.
	if a.lessons.binds && thinking["block_binding"] == nil {
		thinking["block_binding"] = object{"prefix_mismatch_behavior": "drop_block"}
	}
}

// integer reads a number of any type that YAML or a caller may have given it.
func integer(value any) int {
	n, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
	return int(n)
}

package model

import (
	"regexp"
	"strconv"
	"strings"
)

// A profile is what is known of a model from its name. It only saves refusals: a model that
// differs from its profile, or has none, is adapted to by its [lessons].
//
// The facts are from the providers' SDKs, and from the model tables of pydantic-ai and LiteLLM.
// A version later than any of those is taken to be like the latest.
type profile struct {
	family family
	// window is the most input tokens, and maxReply the most output tokens.
	window, maxReply int
	vision           bool
	// needsResponses is for the GPT models whose chat completions refuse tools along with reasoning.
	needsResponses bool
	traits
}

// traits are the part of a profile that a refusal can correct.
type traits struct {
	// thinks says that the model reasons unless it is told not to.
	thinks bool
	// budget and adaptive are the kinds of thinking that a Claude model takes.
	budget, adaptive bool
	// off is the type of thinking that turns it off, or "" if it can't be.
	off string
	// binds says that a thinking block is valid only after the very prompt that led to it.
	binds bool
	// unforceable says that tool_choice can't demand a call.
	unforceable bool
}

// unknownTraits send thinking as it is configured.
var unknownTraits = traits{budget: true, adaptive: true, off: "disabled"}

type family int

const (
	otherFamily family = iota
	claudeFamily
	gptFamily
	geminiFamily
)

var (
	// Gateways put their own prefixes before these, as in "anthropic/" and "us.anthropic.".
	claudeName = regexp.MustCompile(`claude-(?:([a-z]+)-)?(\d)?(?:[-.](\d)(?:\D|$))?`)
	gptName    = regexp.MustCompile(`(?:^|/)(gpt-|o)(\d)(?:\.(\d))?(.*)`)
)

func profileOf(name string) profile {
	name = strings.ToLower(name)
	if match := claudeName.FindStringSubmatch(name); match != nil {
		return claudeProfile(match[1], version(match[2], match[3]))
	}
	if match := gptName.FindStringSubmatch(name); match != nil {
		return gptProfile(match[1] == "o", version(match[2], match[3]), match[4])
	}
	p := profile{traits: unknownTraits}
	switch {
	case strings.Contains(name, "gemini"):
		p.family, p.window, p.vision = geminiFamily, 1_048_576, true
	case strings.Contains(name, "deepseek-v4"), strings.Contains(name, "deepseek-flash"):
		p.window = 1_000_000
	}
	return p
}

// version gives 46 for 4.6, and 0 for a name that has no number.
func version(major, minor string) int {
	tens, _ := strconv.Atoi(major)
	units, _ := strconv.Atoi(minor)
	return 10*tens + units
}

func claudeProfile(line string, version int) profile {
	p := profile{family: claudeFamily, window: 200_000, vision: true, traits: traits{budget: true, off: "disabled"}}
	switch {
	case version == 0: // a preview, or a gateway's alias
		return profile{family: claudeFamily, vision: true, traits: unknownTraits}
	case version < 40:
		return p
	case version < 45:
		p.maxReply = 32_000
		return p
	case version < 46:
		p.maxReply = 64_000
		return p
	}
	p.window, p.maxReply, p.adaptive, p.budget = 1_000_000, 128_000, true, version == 46
	p.thinks = version >= 50
	frontier := line != "opus" && line != "sonnet" && line != "haiku"
	p.binds = version >= 55 || frontier && version >= 51
	p.unforceable = p.binds && line != "haiku"
	switch {
	case line == "sonnet" && version == 55:
		p.off = "between_tools"
	case frontier || p.unforceable:
		p.off = ""
	}
	return p
}

func gptProfile(oSeries bool, version int, variant string) profile {
	p := profile{family: gptFamily, vision: !strings.HasPrefix(variant, "-mini") || !oSeries, traits: unknownTraits}
	small := strings.HasPrefix(variant, "-mini") || strings.HasPrefix(variant, "-nano")
	switch {
	case oSeries:
		p.window, p.thinks = 200_000, true
	case version == 41:
		p.window = 1_047_576
	case version < 50:
		p.vision = strings.HasPrefix(variant, "o")
	case strings.HasPrefix(variant, "-chat"):
	case version < 54 || small:
		p.window, p.thinks = 272_000, version == 50 || version >= 55
	default:
		p.window, p.thinks = 922_000, version >= 55
	}
	p.needsResponses = !oSeries && version >= 54
	return p
}

// WithKnownAbilities returns c with SupportsVision, SupportsThinking and SupportsReasoningEffort
// set as far as the model's name tells. Thinking is set only for a model that thinks unasked,
// so it shows reasoning that is paid for already, and buys none.
func (c Config) WithKnownAbilities() Config {
	p := profileOf(c.Model)
	c.SupportsVision = c.SupportsVision || p.vision
	c.SupportsThinking = c.SupportsThinking || p.thinks
	c.SupportsReasoningEffort = c.SupportsReasoningEffort || p.thinks
	return c
}

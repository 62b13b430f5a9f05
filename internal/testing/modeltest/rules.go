package modeltest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // so that DecodeConfig knows them
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// This file has the rules that depend on the model, and the limits. Each is refused in the
// provider's own words, since a client can adapt only to those.

// objection is a refusal with a code or a parameter of its own.
type objection struct{ code, param, message string }

func (o objection) Error() string { return o.message }

func refusalOf(err error) Reply {
	o, _ := errors.AsType[objection](err)
	return Reply{Status: http.StatusBadRequest, Code: o.code, Param: o.param, Error: err.Error()}
}

// The families are as pydantic-ai's model profiles (profiles/openai.py and anthropic.py) list them.
var (
	reasoningGPT = regexp.MustCompile(`^(gpt-[56]|o\d)`)
	// currentGPT reasons by default, and so refuses tools on chat completions.
	currentGPT = regexp.MustCompile(`^gpt-(5\.6|6)`)
	// adaptiveClaude has no budget_tokens, and omits its thinking's text unless display asks.
	adaptiveClaude = regexp.MustCompile(`^claude-(opus-4-[78]|(opus|sonnet|fable|mythos)-5|haiku-5)`)
	// budgetClaude has no adaptive thinking.
	budgetClaude = regexp.MustCompile(`^claude-(haiku|sonnet|opus)-4-[0-5]`)
	// currentClaude always thinks, binds its thinking to the prompt, and can't be forced to call a tool.
	currentClaude = regexp.MustCompile(`^claude-((opus|sonnet)-5-[56]|fable-5-[12])`)
)

// checkSchemas refuses an array with no items, as OpenAI (ogx-ai/ogx pull request 3602) and Gemini
// (streamnative/streamnative-mcp-server pull request 31) do, and a choice at the top, as Anthropic does
// (anthropics/claude-code issue 5319).
func checkSchemas(r *Request, protocol Protocol) error {
	for i, tool := range gjson.GetBytes(r.Body, "tools").Array() {
		if tool.Get("input_schema.anyOf").Exists() || tool.Get("input_schema.oneOf").Exists() || tool.Get("input_schema.allOf").Exists() {
			return fmt.Errorf("tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		if function := tool.Get("function"); function.Exists() {
			tool = function
		}
		for name, property := range tool.Get("parameters.properties").Map() {
			switch {
			case property.Get("type").Str != "array" || property.Get("items").Exists() || protocol == Ollama:
			case protocol == Gemini:
				return fmt.Errorf("GenerateContentRequest.tools[0].function_declarations[%d].parameters.properties[%s].items: missing field", i, name)
			default:
				return objection{"invalid_function_parameters", fmt.Sprintf("tools[%d].function.parameters", i), fmt.Sprintf(
					"Invalid schema for function '%s': In context=('properties', '%s'), array schema missing items.", tool.Get("name").Str, name)}
			}
		}
	}
	return nil
}

// checkGPT applies to both of OpenAI's APIs.
func checkGPT(r *Request, protocol Protocol) error {
	body := gjson.ParseBytes(r.Body)
	effort := cmp.Or(body.Get("reasoning_effort").Str, body.Get("reasoning.effort").Str)
	switch {
	case len(r.Tools) > 128:
		return objection{"array_above_max_length", "tools", fmt.Sprintf(
			"Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length %d instead.", len(r.Tools))}
	case !reasoningGPT.MatchString(r.serves):
		return nil
	case body.Get("max_tokens").Exists():
		return objection{"unsupported_parameter", "max_tokens",
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}
	case !currentGPT.MatchString(r.serves):
		return nil
	// BerriAI/litellm pull request 34569 shows that this holds with no reasoning_effort too.
	case protocol != Responses && len(r.Tools) > 0 && effort != "none":
		return objection{"", "reasoning_effort", "Function tools with reasoning_effort are not supported for " + r.serves +
			" in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."}
	case effort == "minimal": // livekit/agents pull request 7169
		param := map[bool]string{true: "reasoning.effort", false: "reasoning_effort"}[protocol == Responses]
		return objection{"unsupported_value", param, "Unsupported value: 'minimal' is not supported with this model."}
	case body.Get("temperature").Exists() && effort != "none": // SAMPLING_PARAMS in pydantic-ai
		return objection{"unsupported_parameter", "temperature", "Unsupported parameter: 'temperature' is not supported with this model."}
	}
	return nil
}

const bindingBeta = "thinking-binding-controls-2026-08-01"

func checkClaude(r *Request, body *anthropicRequest) error {
	kind, current := body.Thinking.Type, currentClaude.MatchString(r.serves)
	most := 128_000
	if budgetClaude.MatchString(r.serves) {
		most = 64_000
	}
	switch {
	case body.MaxTokens > most:
		return fmt.Errorf("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", body.MaxTokens, most, r.serves)
	case kind == "enabled" && adaptiveClaude.MatchString(r.serves): // Sylinko/Everywhere issue 410
		return objection{message: `"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`}
	case kind == "adaptive" && budgetClaude.MatchString(r.serves):
		return errors.New("adaptive thinking is not supported on this model")
	case kind == "disabled" && current: // Yeachan-Heo/gajae-code pull request 1542
		return errors.New(`"thinking.type.disabled" is not supported for this model. Thinking defaults to adaptive mode when not specified`)
	case kind == "between_tools" && !strings.HasPrefix(r.serves, "claude-sonnet-5-5"):
		return errors.New(`"thinking.type.between_tools" is not supported for this model`)
	// BetaThinkingBlockBindingParam in Anthropic's SDK, and _thinking_binding.py in pydantic-ai.
	case body.Thinking.BlockBinding != nil && (kind != "adaptive" || !strings.Contains(r.Header.Get("Anthropic-Beta"), bindingBeta)):
		return errors.New("thinking.block_binding: Extra inputs are not permitted")
	case r.Forced && current:
		return errors.New(`tool_choice: type "tool" and "any" are not supported for this model`)
	}
	return checkClaudePictures(r)
}

// checkClaudePictures has the limits of Anthropic's page on vision, in the words of
// anthropics/claude-code issues 4778 and 49537.
func checkClaudePictures(r *Request) error {
	var urls []string
	for _, m := range r.Messages {
		urls = append(urls, m.Images...)
	}
	if len(urls) > 100 {
		return fmt.Errorf("too much media: 0 document pages + %d images > 100", len(urls))
	}
	side := map[bool]int{false: 8000, true: 2000}[len(urls) > 20]
	for _, url := range urls {
		prefix, encoded, inline := strings.Cut(url, ";base64,")
		data, _ := base64.StdEncoding.DecodeString(encoded) // check has seen to that
		size, _, _ := image.DecodeConfig(bytes.NewReader(data))
		switch {
		case len(encoded) > 5<<20:
			return fmt.Errorf("image.source.base64: image exceeds 5 MB maximum: %d bytes > 5242880 bytes", len(encoded))
		case max(size.Width, size.Height) > side:
			return fmt.Errorf("image.source.base64.data: At least one of the image dimensions exceed max allowed size: %d pixels", side)
		case inline && prefix != "data:"+http.DetectContentType(data):
			return errors.New("image.source.base64.data: Image does not match the provided media type")
		}
	}
	return nil
}

// prompt is what a thinking block is bound to: all that came before its reply, thinking aside.
func (r *Request) prompt() string {
	var all strings.Builder
	fmt.Fprint(&all, r.System, r.Tools)
	for _, m := range r.Messages {
		m.Reasoning = ""
		fmt.Fprint(&all, m)
	}
	return all.String()
}

// Tokens is the size of a request as the servers count it: a token for four bytes of prose, but
// one for every digit, so that no fixed estimate is right.
func (r *Request) Tokens() int {
	count := func(text string) int {
		digits := 0
		for i := range len(text) {
			if text[i] >= '0' && text[i] <= '9' {
				digits++
			}
		}
		return digits + (len(text)-digits)/4 + 3
	}
	total := count(r.System) + count(gjson.GetBytes(r.Body, "tools").Raw)
	for _, m := range r.Messages {
		total += count(m.Text+m.Reasoning) + 1600*len(m.Images)
		for _, c := range m.Calls {
			total += count(c.Name + c.Args)
		}
	}
	return total
}

// tooLong words the refusal as the protocol's provider does. Responses gives no number, and
// neither does Ollama. The words are those that LiteLLM and pydantic-ai look for, and Ollama's own.
func tooLong(protocol Protocol, size, window int) error {
	switch protocol {
	case Anthropic:
		return fmt.Errorf("prompt is too long: %d tokens > %d maximum", size, window)
	case Responses:
		return objection{"context_length_exceeded", "input", "Your input exceeds the context window of this model. Please adjust your input and try again."}
	case Gemini:
		return objection{message: fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", size, window)}
	case Ollama:
		return errors.New("the prompt is longer than the context length currently available to the model")
	}
	return objection{"context_length_exceeded", "messages", fmt.Sprintf(
		"This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, size)}
}

// GeminiQuota is Gemini's 429, which is the same for a minute's quota and a day's but for its
// details. See google-gemini/gemini-cli issue 8437. per is "Minute" or "Day".
func GeminiQuota(per, retryDelay string) Reply {
	return Reply{
		Status: http.StatusTooManyRequests, Error: "You exceeded your current quota, please check your plan and billing details.",
		Details: []object{
			{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []object{{"quotaId": "GenerateRequestsPer" + per + "PerProjectPerModel-FreeTier"}}},
			{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": retryDelay},
		},
	}
}

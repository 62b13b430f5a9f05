// Package refusal is the one place that reads a provider's error, and says what to do about it.
//
// Each kind has one owner. The model adapts to Picture, Signature, Parameter, Schema, Endpoint
// and Alternation; the summarization middleware to TooLong and Filtered; deferred_tools to
// TooManyTools; and model_errors waits out what is Passing. Whatever is left ends the turn
// with the kind's Advice.
package refusal

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Kind is a class of error. Clients see it as a failed reply's "error_class".
type Kind string

// The kinds.
const (
	TooLong      Kind = "too_long"
	Picture      Kind = "picture"
	Signature    Kind = "signature"
	Parameter    Kind = "parameter"
	Schema       Kind = "tool_schema" // the definition of a tool
	Endpoint     Kind = "endpoint"    // the request belongs on the Responses API
	Alternation  Kind = "alternation" // the user and the assistant must take turns
	TooManyTools Kind = "too_many_tools"
	NoTools      Kind = "no_tools"
	NoModel      Kind = "no_model"
	Filtered     Kind = "filtered"
	Busy         Kind = "busy"
	Quota        Kind = "quota"
	Auth         Kind = "auth"
	Timeout      Kind = "timeout"
	Transient    Kind = "transient"
	Other        Kind = "other"
)

var advice = map[Kind]string{
	TooLong: "The request does not fit the model's context window, even with the conversation shortened. " +
		"Choose a model with a larger window, or raise the server's, as with num_ctx; or switch some tools off.",
	Picture:      "The model did not accept a picture. Set supports_vision: false for it, or send the picture as a PNG or JPEG.",
	Signature:    "The provider did not accept the model's earlier reasoning. Compact the conversation, or start a new one.",
	Parameter:    "The provider did not accept a setting. Remove or correct the one that it names, under models in config.yaml.",
	Schema:       "The provider did not accept the definition of a tool. Switch off the plugin or MCP server that brings it.",
	Endpoint:     "This model takes tools only through OpenAI's Responses API, which its base_url does not serve. Use an address that does, or another model.",
	Alternation:  "The model's chat template did not accept the order of the messages. Use a template or a model that supports tools.",
	TooManyTools: "The model takes fewer tools than it was given. Switch some plugins or MCP servers off.",
	NoTools:      "This model, or its server, can't call tools. Choose a model that can, or start the server with tool calling switched on.",
	NoModel:      "The provider has no such model. Check model and base_url in config.yaml, or the variables that stand for them, such as OPENAI_MODEL.",
	Filtered:     "The provider's content filter blocked this request. Put it another way.",
	Busy:         "The model provider is temporarily unavailable. Try again in a moment.",
	Quota:        "The model provider's account is out of quota. Check its billing status.",
	Auth:         "The model provider rejected the credentials. Check the API key.",
	Timeout:      "The model sent nothing for too long. Try again, or raise its timeout in config.yaml.",
	Transient:    "The model provider could not be reached, or failed. Try again in a moment; if it goes on, check base_url.",
	Other:        "The model could not answer this request.",
}

// Advice tells a person what happened, and which setting to change.
func (k Kind) Advice() string { return advice[k] }

// Passing reports whether the same request may succeed after a wait.
func (k Kind) Passing() bool { return k == Busy || k == Transient || k == Timeout }

// Refusal is a provider's error, read.
type Refusal struct {
	*agent.ModelError
	Kind Kind
	// Limit is the number that the provider gave, or 0: tokens of the window for TooLong, tools
	// for TooManyTools, tokens of a reply for Parameter, characters of a tool's description for
	// Schema, and input tokens in a minute for Busy.
	Limit int
}

// Of reads an error. One that is not an [agent.ModelError] gives the zero Refusal.
func Of(err error) Refusal {
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok {
		return Refusal{}
	}
	// An address may be the user's own, and its words say nothing of the error.
	text := webAddress.ReplaceAllString(strings.ToLower(failure.Code+" "+failure.Message), "")
	r := Refusal{ModelError: failure, Kind: classify(failure, text)}
	for _, pattern := range limits[r.Kind] {
		if match := pattern.FindStringSubmatch(text); match != nil {
			r.Limit, _ = strconv.Atoi(strings.ReplaceAll(match[1], ",", "")) // too many digits count as none
			break
		}
	}
	return r
}

// Mentions reports whether the provider's message has any of the words in it.
func (r Refusal) Mentions(words ...string) bool {
	return slices.ContainsFunc(notWord.Split(strings.ToLower(r.Message), -1), func(word string) bool { return slices.Contains(words, word) })
}

// Names reports whether a refusal of the kind Schema is about a tool, given its place in the request.
func (r Refusal) Names(index int, name string) bool {
	for _, pattern := range toolReferences {
		if matches := pattern.FindAllStringSubmatch(r.Message, -1); matches != nil {
			return slices.ContainsFunc(matches, func(match []string) bool { return match[1] == name || match[1] == strconv.Itoa(index) })
		}
	}
	return false
}

func classify(e *agent.ModelError, text string) Kind {
	switch {
	case e.Code == "script_error" || e.Code == "reply_too_large": // ours, and their text quotes the user's
		return Other
	case e.Code == "timeout":
		return Timeout
	case toolSchema.MatchString(text): // it quotes the tool's own words, which may be any of those below
		return Schema
	case overRate.MatchString(text):
		return TooLong
	case spent.MatchString(text):
		return Quota
	case busy.MatchString(strings.ToLower(e.Code)), e.Status == 429 && e.RetryAfter > 0:
		return Busy // such a message often goes on to advertise a billing page
	case e.Status == 402 || quota.MatchString(text):
		return Quota
	case e.Status == 401 || auth.MatchString(text):
		return Auth
	case e.Status == 429 || busy.MatchString(text):
		return Busy
	}
	// These come with any status: local servers give 500, and errors in a stream have none.
	for _, rule := range aboutTheRequest {
		if rule.words.MatchString(text) {
			return rule.kind
		}
	}
	switch {
	case e.Status == 403:
		return Auth
	case e.Status == 413:
		return TooLong
	case e.Status == 404:
		return NoModel
	case (e.Status == 400 || e.Status == 422) && parameter.MatchString(text):
		return Parameter
	case e.Status >= 500 && e.Status != 501, slices.Contains([]int{408, 409, 425}, e.Status),
		e.Status == 0 && slices.Contains([]string{"", "api_error", "server_error", "timeout_error", "500", "502", "503", "504"}, e.Code):
		return Transient
	}
	return Other
}

package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// Key is the only API key that the servers accept.
const Key = "test-key-4f1c9a7e"

// A Protocol is an API, or a dialect of one.
type Protocol string

const (
	// Chat is OpenAI chat completions, with DeepSeek's reasoning_content.
	Chat Protocol = "chat"
	// VLLM is Chat with the reasoning in "reasoning", as Ollama has it too.
	VLLM Protocol = "vllm"
	// Gemini is Chat with whole, unnumbered tool calls and thought signatures.
	Gemini Protocol = "gemini"
	// Responses is OpenAI's Responses API, with nothing stored.
	Responses Protocol = "responses"
	// Anthropic is Anthropic's Messages API.
	Anthropic Protocol = "anthropic"
)

// Protocols lists them all.
var Protocols = []Protocol{Chat, VLLM, Gemini, Responses, Anthropic}

// A Handler serves one protocol under /v1, and keeps no history.
type Handler struct {
	Protocol Protocol
	// Respond answers each valid request. It is called concurrently.
	Respond func(Request) Reply
	// Refused is told why each other request was refused.
	Refused func(error)

	serial atomic.Int64
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, parse, play := "/v1/chat/completions", h.Protocol.parseChat, h.Protocol.playChat
	switch h.Protocol {
	case Responses:
		path, parse, play = "/v1/responses", parseResponses, playResponses
	case Anthropic:
		path, parse, play = "/v1/messages", parseAnthropic, playAnthropic
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client went away
	}
	refuse := func(status int, code string, err error) {
		h.Refused(fmt.Errorf("%w\n%.4000s", err, body))
		h.fail(w, Reply{Status: status, Code: code, Error: err.Error()})
	}
	if r.Method != http.MethodPost || r.URL.Path != path {
		refuse(http.StatusNotFound, "", fmt.Errorf("no route for %s %s", r.Method, r.URL.Path))
		return
	}
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != Key {
		// Some real servers repeat the key, too.
		refuse(http.StatusUnauthorized, "invalid_api_key", fmt.Errorf("incorrect API key provided: %s", key))
		return
	}
	request := Request{Header: r.Header, Body: body}
	if err := request.read(parse); err != nil {
		refuse(http.StatusBadRequest, "", err)
		return
	}
	reply := h.complete(h.Respond(request), request)
	if reply.Status != 0 {
		h.fail(w, reply)
		return
	}
	if request.whole {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(wholeChat(h.serial.Add(1), request, reply)) // fails only if the client went away
		return
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	play(&stream{w: w, gone: r.Context().Done(), serial: h.serial.Add(1)}, request, reply)
}

func (r *Request) read(parse func(*Request) error) error {
	if !utf8.Valid(r.Body) || r.Header.Get("Content-Type") != "application/json" {
		return errors.New("the body must be application/json in UTF-8")
	}
	if err := parse(r); err != nil {
		return err
	}
	return r.check()
}

var errNotStreaming = errors.New("this server only streams: stream must be true")

// complete fills in a reply's defaults.
func (h *Handler) complete(reply Reply, request Request) Reply {
	reply.Calls = slices.Clone(reply.Calls)
	size := len(reply.Text) + len(reply.Reasoning)
	for i, c := range reply.Calls {
		// A server that is started anew must not repeat the ids of a stored thread.
		reply.Calls[i].ID = cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", len(request.Messages), h.serial.Add(1)))
		size += len(c.Args)
	}
	reply.InputTokens = cmp.Or(reply.InputTokens, len(request.Body)/4)
	reply.OutputTokens = cmp.Or(reply.OutputTokens, size/4+1)
	return reply
}

func (h *Handler) fail(w http.ResponseWriter, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	w.WriteHeader(reply.Status)
	reply.Error = cmp.Or(reply.Error, http.StatusText(reply.Status))
	var body any = openAIError(reply)
	switch h.Protocol {
	case Anthropic:
		body = anthropicError(reply)
	case Gemini:
		body = []any{body}
	}
	_ = json.NewEncoder(w).Encode(body) // fails only if the client went away
}

type object = map[string]any

// A stream writes server-sent events, each in a packet of its own.
type stream struct {
	w      http.ResponseWriter
	gone   <-chan struct{}
	serial int64 // different for every reply
}

func (s *stream) write(text string) {
	_, _ = io.WriteString(s.w, text) // fails only if the client went away
	_ = http.NewResponseController(s.w).Flush()
}

func (s *stream) data(value object) {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	name := ""
	if value["type"] != nil {
		name = fmt.Sprintf("event: %s\n", value["type"])
	}
	s.write(name + "data: " + string(data) + "\n\n")
}

// ends waits out a hold, sends failure if the reply has an error, and reports
// whether the stream is to end properly.
func (s *stream) ends(reply Reply, failure object) bool {
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-s.gone:
			return false
		}
	}
	if reply.Error != "" {
		s.data(failure)
	}
	return reply.Error == "" && !reply.Cut
}

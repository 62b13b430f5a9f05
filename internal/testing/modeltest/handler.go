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

	"github.com/tidwall/gjson"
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

	// OpenAI serves both Chat and Responses, as OpenAI's own host does.
	OpenAI Protocol = "openai"
	// Ollama serves Ollama's own API, and under /v1 its VLLM dialect. It needs no key.
	Ollama Protocol = "ollama"
)

// Protocols lists those that have one route.
var Protocols = []Protocol{Chat, VLLM, Gemini, Responses, Anthropic}

// A Handler serves one protocol under /v1, and keeps no history.
type Handler struct {
	Protocol Protocol
	// Respond answers each valid request. It is called concurrently.
	Respond func(Request) Reply
	// Refused is told why each other request was refused.
	Refused func(error)
	// Window, if set, is the most tokens that a request may have. See [Request.Tokens].
	Window int
	// Serves, if set, is the model whose rules apply whatever a request names, as with an Azure deployment.
	Serves string

	serial atomic.Int64
}

// route is how one path is served.
type route struct {
	protocol Protocol
	parse    func(*Request) error
	play     func(*stream, Request, Reply)
}

func (h *Handler) route(path string) (route, bool) {
	switch p := h.Protocol; {
	case path == "/v1/responses" && (p == Responses || p == OpenAI):
		return route{Responses, parseResponses, playResponses}, true
	case path == "/v1/messages" && p == Anthropic:
		return route{p, parseAnthropic, playAnthropic}, true
	case path == "/api/chat" && p == Ollama:
		return route{p, parseOllama, playOllama}, true
	case path == "/v1/chat/completions" && p != Responses && p != Anthropic:
		return route{p, p.parseChat, p.playChat}, true
	}
	return route{}, false
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client went away
	}
	refuse := func(reply Reply) {
		h.Refused(fmt.Errorf("%s\n%.4000s", reply.Error, body))
		h.fail(w, reply)
	}
	if r.URL.Path == "/api/show" && h.Protocol == Ollama {
		showOllama(w, cmp.Or(h.Window, OllamaTrainedContext))
		return
	}
	route, served := h.route(r.URL.Path)
	if r.Method != http.MethodPost || !served {
		refuse(Reply{Status: http.StatusNotFound, Error: fmt.Sprintf("no route for %s %s", r.Method, r.URL.Path)})
		return
	}
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != Key && h.Protocol != Ollama {
		// Some real servers repeat the key, too.
		refuse(Reply{Status: http.StatusUnauthorized, Code: "invalid_api_key", Error: "incorrect API key provided: " + key})
		return
	}
	request := Request{Path: r.URL.Path, Header: r.Header, Body: body, serves: cmp.Or(h.Serves, gjson.GetBytes(body, "model").Str)}
	if err := h.read(&request, route); err != nil {
		refuse(refusalOf(err))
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
	route.play(&stream{w: w, gone: r.Context().Done(), serial: h.serial.Add(1)}, request, reply)
}

func (h *Handler) read(r *Request, route route) error {
	if !utf8.Valid(r.Body) || r.Header.Get("Content-Type") != "application/json" {
		return errors.New("the body must be application/json in UTF-8")
	}
	if err := route.parse(r); err != nil {
		return err
	}
	if err := cmp.Or(r.check(), checkSchemas(r, route.protocol)); err != nil {
		return err
	}
	switch {
	case route.protocol == Ollama:
		return r.fitOllama(cmp.Or(h.Window, OllamaTrainedContext))
	case h.Window > 0 && r.Tokens() > h.Window:
		return tooLong(route.protocol, r.Tokens(), h.Window)
	case route.protocol != Anthropic:
		return checkGPT(r, route.protocol)
	}
	return nil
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
	if reply.InputTokens == 0 {
		reply.InputTokens = request.Tokens()
	}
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
		body = []object{{"error": object{"code": reply.Status, "message": reply.Error, "status": cmp.Or(reply.Code, googleStatus[reply.Status]), "details": reply.Details}}}
	case Ollama:
		body = object{"error": reply.Error}
	}
	_ = json.NewEncoder(w).Encode(body) // fails only if the client went away
}

var googleStatus = map[int]string{400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED"}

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

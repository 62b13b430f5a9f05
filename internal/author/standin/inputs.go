package standin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// decode reads what an author wrote, and refuses a key that would have no effect.
func decode(text []byte, into any, what, keys string) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s can't be of the kind %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
		}
		return fmt.Errorf("%s is an object with %s: %s", what, keys, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func encode(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

// Input completes the part of a handler's input that an author wrote, so that a hook or a webhook gets every key that a server sends.
func Input(h *bundle.Handler, written []byte) ([]byte, error) {
	switch h.Kind {
	case bundle.Hook:
		return hookInput(h.On, written)
	case bundle.Webhook:
		request, err := ReadRequest(written)
		return request.input(), err
	default:
		return written, nil
	}
}

func hookInput(on hostfuncs.HookPoint, written []byte) ([]byte, error) {
	type call struct {
		Tool string                     `json:"tool"`
		Args map[string]json.RawMessage `json:"args"`
	}
	type history struct {
		Messages []hostfuncs.Message `json:"messages"`
	}
	used, said := call{Args: map[string]json.RawMessage{}}, history{[]hostfuncs.Message{}}
	var input any
	var keys string
	switch on {
	case hostfuncs.BeforeModel:
		input, keys = &struct {
			Purpose string `json:"purpose,omitempty"`
			*history
		}{history: &said}, "messages and purpose"
	case hostfuncs.BeforeTool:
		input, keys = &used, "tool and args"
	case hostfuncs.AfterTool:
		input, keys = &struct {
			*call
			Text    string `json:"text"`
			IsError bool   `json:"is_error"`
		}{call: &used}, "tool, args, text and is_error"
	default:
		input, keys = &struct {
			Status string               `json:"status"`
			RunID  string               `json:"run_id"`
			Usage  hostfuncs.ModelUsage `json:"usage"`
			*history
		}{Status: "success", RunID: "run", history: &said}, "status, run_id, usage and messages"
	}
	if err := decode(written, input, "the input of a hook at "+string(on), keys); err != nil {
		return nil, err
	}
	return encode(input)
}

// Request is a request to a webhook.
type Request struct {
	// Method is POST by default.
	Method string
	Query  url.Values
	Header http.Header
	Body   []byte
}

// ReadRequest reads a request as an author writes it. A body that is not a string is sent as JSON.
func ReadRequest(written []byte) (Request, error) {
	var in struct {
		Method  string            `json:"method"`
		Query   map[string]values `json:"query"`
		Headers map[string]values `json:"headers"`
		Body    json.RawMessage   `json:"body"`
		Binary  []byte            `json:"body_base64"`
	}
	if err := decode(written, &in, "a webhook's input", "method, query, headers, and body or body_base64"); err != nil {
		return Request{}, err
	}
	r := Request{Method: in.Method, Query: url.Values{}, Header: http.Header{}, Body: in.Binary}
	for name, list := range in.Query {
		r.Query[name] = list
	}
	for name, list := range in.Headers {
		r.Header[http.CanonicalHeaderKey(name)] = list
	}
	var text string
	switch {
	case in.Body == nil:
	case in.Binary != nil:
		return r, errors.New("a webhook's input has body or body_base64, not both")
	case json.Unmarshal(in.Body, &text) == nil:
		r.Body = []byte(text)
	default:
		r.Body = in.Body
		r.Header.Set("Content-Type", cmp.Or(r.Header.Get("Content-Type"), "application/json"))
	}
	return r, nil
}

// values is written as a scalar, or as a list of them.
type values []string

func (v *values) UnmarshalJSON(text []byte) error {
	var list []json.RawMessage
	if json.Unmarshal(text, &list) != nil {
		list = []json.RawMessage{text}
	}
	for _, item := range list {
		value := string(item)
		_ = json.Unmarshal(item, &value) // A number stays as it was written.
		*v = append(*v, value)
	}
	return nil
}

func (r Request) input() []byte {
	return bundle.WebhookInput(strings.ToUpper(cmp.Or(r.Method, http.MethodPost)), r.Query, r.Header, r.Body)
}

// Signed gives the request as a service that has the key would send it to a webhook.
func (r Request) Signed(h *bundle.Handler, key string) (Request, error) {
	if h.Verify == nil {
		return r, fmt.Errorf("the webhook %s verifies no signature", h.Name)
	}
	r.Header = canonical(r.Header)
	r.Header.Set(h.Verify.Header, h.Verify.Sign(key, r.Body))
	return r, nil
}

func canonical(header http.Header) http.Header {
	copied := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			copied.Add(name, value)
		}
	}
	return copied
}

// Deliver takes a request to a user's webhook through the server's checks, and if it passes has call run the handler.
func (s *Server) Deliver(p Plugin, userID string, h *bundle.Handler, r Request, call func(input []byte) ([]byte, error)) (bundle.WebhookAnswer, error) {
	allowed := p.Grant.Allowed(p.Permissions)
	switch {
	case len(r.Body) > bundle.MaxWebhookBody:
		return bundle.WebhookAnswer{Status: http.StatusRequestEntityTooLarge}, nil
	case allowed.Webhooks && h.Verify != nil && !h.Verify.Accepts(s.signingKey(p, allowed, userID, h.Verify.Secret), canonical(r.Header), r.Body):
		return bundle.WebhookAnswer{Status: http.StatusForbidden}, nil
	}
	result, err := call(r.input())
	if err != nil {
		return bundle.WebhookAnswer{}, err
	}
	return bundle.ReadWebhookAnswer(result)
}

// signingKey gives "", which signs nothing, for a secret that is not granted or not given.
func (s *Server) signingKey(p Plugin, allowed hostfuncs.Permissions, userID, name string) (key string) {
	if secret, isUsers := allowed.UserSecrets[name]; isUsers {
		key, _ = s.userSecret(context.Background(), hostfuncs.Caller{UserID: userID}, name, secret)
	} else if slices.Contains(allowed.Secrets, name) {
		key = p.Grant.Secrets[name].Value
	}
	return key
}

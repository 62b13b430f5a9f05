package pdk

import (
	"encoding/json"
	"reflect"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/pdk/internal/shape"
)

// Webhook makes a handler that another service calls, as the user whose [Call.WebhookURL] it was
// given. It needs Permissions.Webhooks. Its writes are kept unless fn fails, whatever status it answers.
func Webhook(name string, fn func(*Call, WebhookRequest) (WebhookAnswer, error)) Handler {
	run := func(c *Call, input source, _ *shape.Shape) ([]byte, error) {
		var in webhookInput
		if err := json.Unmarshal(input(), &in); err != nil {
			return nil, err
		}
		if in.Binary == nil {
			in.Binary = []byte(in.Body)
		}
		answer, err := fn(c, WebhookRequest{in.Method, in.Query, in.Header, in.Binary})
		if err != nil {
			return nil, err
		}
		return encode(&answer)
	}
	return Handler{kind: "webhook", name: name, in: reflect.TypeFor[webhookInput](), out: reflect.TypeFor[WebhookAnswer](), run: run}
}

// WithVerify has the host refuse a webhook's request unless its body is signed.
func (h Handler) WithVerify(v Verify) Handler {
	h.verify = v
	return h
}

// Verify describes the HMAC that a service sends with each request.
type Verify struct {
	// Secret names the key, in Permissions.UserSecrets or Permissions.Secrets.
	Secret string `json:"secret"`
	// Header holds Prefix, such as "sha256=", and then the signature.
	Header string `json:"header"`
	Prefix string `json:"prefix,omitempty"`
	// Algorithm is "sha256", the default, "sha1" or "sha512".
	Algorithm string `json:"algorithm,omitempty"`
	// Encoding is "hex", the default, or "base64".
	Encoding string `json:"encoding,omitempty"`
}

// WebhookRequest is a request from another service.
type WebhookRequest struct {
	Method string
	// Query converts to url.Values.
	Query map[string][]string
	// Header has its names in lower case, and no cookies.
	Header Header
	Body   []byte
}

type webhookInput struct {
	Method string              `json:"method"`
	Query  map[string][]string `json:"query"`
	Header Header              `json:"headers"`
	Body   string              `json:"body"`
	Binary []byte              `json:"body_base64"`
}

// WebhookAnswer is a status with JSON, plain text or no body. The zero value is a 204.
type WebhookAnswer struct {
	// Status is 2xx, 4xx or 5xx. With a body, the default is 200.
	Status int    `json:"status,omitempty"`
	JSON   any    `json:"json,omitempty"`
	Text   string `json:"text,omitempty"`
}

// WebhookURL gives the caller's own URL for a webhook, which is the same until it is revoked.
// A new one works only if the handler then succeeds. It locks the caller's Storage.
func (c *Call) WebhookURL(name string) (string, error) {
	address, err := result(c.host.Call1(host.WebhookURL, []byte(name)))
	return string(address), err
}

// RevokeWebhook ends the caller's URL for a webhook, if they have one.
func (c *Call) RevokeWebhook(name string) error {
	_, err := result(c.host.Call1(host.WebhookRevoke, []byte(name)))
	return err
}

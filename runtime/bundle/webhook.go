package bundle

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Some services still sign with HMAC-SHA1, which is sound.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	stdjson "encoding/json"
	"errors"
	"hash"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

const (
	// MaxWebhookBody bounds the body of a webhook's request.
	MaxWebhookBody = 1 << 20
	// maxWebhookInput has room for a body of control characters, each of which JSON writes in six bytes.
	maxWebhookInput = 7 * MaxWebhookBody
)

// WebhookInput is the input of a webhook's handler. The names of headers are in lower case, and
// cookies are left out. A body that is not UTF-8 is given in base64, so that no byte is changed.
func WebhookInput(method string, query url.Values, header http.Header, body []byte) []byte {
	in := struct {
		Method  string              `json:"method"`
		Query   url.Values          `json:"query"`
		Headers map[string][]string `json:"headers"`
		Body    string              `json:"body"`
		Binary  []byte              `json:"body_base64,omitempty"`
	}{Method: method, Query: query, Headers: map[string][]string{}}
	fromBrowser := isFromBrowser(header)
	for name, values := range header {
		if name = strings.ToLower(name); handlerSees(name, fromBrowser) {
			in.Headers[name] = append(in.Headers[name], values...)
		}
	}
	if utf8.Valid(body) {
		in.Body = string(body)
	} else {
		in.Binary = body
	}
	text, _ := json.Marshal(in, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // Strings always encode.
	return text
}

// isFromBrowser does not rely on Sec-Fetch-Site alone, which browsers send only to https and loopback addresses.
func isFromBrowser(header http.Header) bool {
	return header.Get("Sec-Fetch-Site") != "" || strings.HasPrefix(header.Get("User-Agent"), "Mozilla/") && header.Get("Accept-Language") != ""
}

// handlerSees keeps a person's credentials from a plugin that has them open its URL. Their browser, or a proxy
// that signs them in, may put those in a header of any name, so a browser's request keeps only the harmless ones.
func handlerSees(header string, fromBrowser bool) bool {
	if fromBrowser {
		return strings.HasPrefix(header, "accept") || strings.HasPrefix(header, "content-") || header == "origin" || header == "user-agent"
	}
	return header != "cookie" && header != "proxy-authorization"
}

// WebhookAnswer is what a webhook's handler returns: a status, with JSON or plain text or no body.
type WebhookAnswer struct {
	Status int                `json:"status"`
	JSON   stdjson.RawMessage `json:"json"`
	Text   *string            `json:"text"`
}

// ReadWebhookAnswer decodes a handler's result. The status defaults to 200, or to 204 with no body.
func ReadWebhookAnswer(result []byte) (a WebhookAnswer, err error) {
	if json.Unmarshal(result, &a, json.RejectUnknownMembers(true)) != nil || a.JSON != nil && a.Text != nil {
		return a, errors.New(`a webhook returns null, or {"status": 200} with "json" or "text"`)
	}
	if a.JSON == nil && a.Text == nil {
		a.Status = cmp.Or(a.Status, http.StatusNoContent)
	}
	a.Status = cmp.Or(a.Status, http.StatusOK)
	if class := a.Status / 100; class != 2 && class != 4 && class != 5 {
		return a, errors.New("a webhook's status is from 200 to 299, or from 400 to 599")
	}
	return a, nil
}

func checkWebhookResult(_ *Handler, result []byte) error {
	_, err := ReadWebhookAnswer(result)
	return err
}

// Verify describes the HMAC of the body that a webhook's requests carry.
type Verify struct {
	// Secret names the key: one of the plugin's user secrets, or of the operator's.
	Secret string `json:"secret"`
	// Header holds Prefix, such as "sha256=", and then the signature.
	Header string `json:"header"`
	Prefix string `json:"prefix"`
	// Algorithm is "sha256", the default, "sha1" or "sha512". Encoding is "hex", the default, or "base64".
	Algorithm string `json:"algorithm"`
	Encoding  string `json:"encoding"`
}

var (
	signatureHashes   = map[string]func() hash.Hash{"": sha256.New, "sha256": sha256.New, "sha1": sha1.New, "sha512": sha512.New}
	signatureEncoders = map[string]func([]byte) string{"": hex.EncodeToString, "hex": hex.EncodeToString, "base64": base64.StdEncoding.EncodeToString}
	headerName        = spelt(`[A-Za-z0-9-]{1,100}`)
)

// Sign gives the value of the header for a body.
func (v *Verify) Sign(key string, body []byte) string {
	mac := hmac.New(signatureHashes[v.Algorithm], []byte(key))
	mac.Write(body)
	return v.Prefix + signatureEncoders[v.Encoding](mac.Sum(nil))
}

// Accepts reports whether a request is signed with the key. No request is signed with an empty one.
func (v *Verify) Accepts(key string, header http.Header, body []byte) bool {
	got, want := header.Get(v.Header), v.Sign(key, body)
	if v.Encoding != "base64" {
		got, want = strings.ToLower(got), strings.ToLower(want)
	}
	return key != "" && hmac.Equal([]byte(got), []byte(want))
}

func (v *Verify) hasSecretIn(p hostfuncs.Permissions) bool {
	_, isUsers := p.UserSecrets[v.Secret]
	return isUsers || slices.Contains(p.Secrets, v.Secret)
}

func decodeWebhook(c *checker, item jsontext.Value, r Rule, at place) (Handler, bool) {
	var in struct {
		Name   string  `json:"name"`
		Verify *Verify `json:"verify"`
		Export string  `json:"export"`
	}
	ok := c.decode(item, &in, r, at)
	return Handler{Name: in.Name, Export: in.Export, Verify: in.Verify}, ok
}

func checkWebhook(c *checker, h *Handler, at place) {
	v := h.Verify
	if v == nil {
		return
	}
	at = at.at("verify")
	c.spell(headerName, v.Header, ruleWebhook, at.at("header"))
	if signatureHashes[v.Algorithm] == nil {
		c.report(ruleWebhook, at.at("algorithm"), "%.40q must be sha256, sha1 or sha512", v.Algorithm)
	}
	if signatureEncoders[v.Encoding] == nil {
		c.report(ruleWebhook, at.at("encoding"), "%.40q must be hex or base64", v.Encoding)
	}
}

//go:build cluster

package clustertest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"
)

const ledger = "/api/plugins/test.ledger/actions/"

var web = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// client is a user, who expects that the server may be gone.
type client struct {
	t                 testing.TB
	user, token, base string
	contentType       string
}

func (c client) at(base string) client {
	c.base = base
	return c
}

// reply has status 0 if none came, and as much of the body as did.
type reply struct {
	status int
	header http.Header
	body   string
	whole  bool
}

func (c client) open(method, path, body string) (*http.Response, error) {
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", cmp.Or(c.contentType, "application/json"))
	return web.Do(request)
}

func (c client) try(method, path, body string) reply {
	response, err := c.open(method, path, body)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text), err == nil}
}

func (c client) tryUpload(thread, name, content string) reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(io.WriteString(must(form.CreateFormFile("files", name)), content))
	must(0, form.Close())
	c.contentType = form.FormDataContentType()
	return c.try("POST", thread+"/uploads", body.String())
}

func (c client) expect(status int, method, path, body string) reply {
	c.t.Helper()
	r := c.try(method, path, body)
	if r.status != status || !r.whole {
		c.t.Fatalf("%s %s: status %d, want %d: %.500s", method, path, r.status, status, r.body)
	}
	return r
}

// ask makes a request that must succeed, and decodes its reply.
func ask[T any](c client, method, path, body string) (v T) {
	c.t.Helper()
	must(0, json.Unmarshal([]byte(c.expect(200, method, path, body).body), &v))
	return v
}

// thread makes a thread, and returns its path.
func (c client) thread(id string) string {
	c.t.Helper()
	c.expect(200, "POST", "/api/threads", fmt.Sprintf(`{"thread_id":%q}`, id))
	return "/api/threads/" + id
}

func (c client) status(path string) string {
	c.t.Helper()
	return ask[struct{ Status string }](c, "GET", path, "").Status
}

func (c client) messages(thread string) (texts []string) {
	c.t.Helper()
	type state struct {
		Values struct{ Messages []struct{ Content string } }
	}
	for _, m := range ask[state](c, "GET", thread+"/state", "").Values.Messages {
		texts = append(texts, m.Content)
	}
	return texts
}

func say(text string) string {
	return fmt.Sprintf(`{"input":{"messages":[{"role":"user","content":%q}]},"stream_mode":"messages-tuple"}`, text)
}

type books struct {
	Credits, Debits []string
	Own, Shared     int
}

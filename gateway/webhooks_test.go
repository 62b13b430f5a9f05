package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	errandsNamespace = "test.errands"
	doErrand         = "/api/plugins/test.errands/actions/do"
)

// errands has all that it asks for.
func errands(t testing.TB) runtime.Source {
	return runtime.Source{Name: "errands", Path: guesttest.Bundle(t, "testdata/guests/errands"), Grant: hostfuncs.Grant{
		Jobs: true, Webhooks: true, Threads: hostfuncs.ThreadsRun, Hooks: []hostfuncs.HookPoint{"after_run"},
		Secrets:     map[string]hostfuncs.Secret{"shared": {Value: "the operator's key", Hosts: []string{"example.com"}}},
		UserSecrets: map[string]hostfuncs.UserSecret{"own": {}},
	}}
}

func (c *client) look(what string, more ...string) reply {
	c.t.Helper()
	return c.post("/api/plugins/test.errands/actions/look", "{"+strings.Join(append(more, fmt.Sprintf(`"what":%q`, what)), ",")+"}")
}

// webhookPath gives the path of the user's URL for a handler.
func (c *client) webhookPath(handler string) string {
	c.t.Helper()
	return must(url.Parse(c.look("url", fmt.Sprintf(`"name":%q`, handler)).is(200).at(""))).Path
}

func (s *site) errandsOf(userID string) hostfuncs.Records {
	p, _ := s.app.Registry.Plugin(errandsNamespace)
	return p.Records(userID)
}

func withQuery(path, name, value string) string {
	return path + "?" + url.Values{name: {value}}.Encode()
}

func TestAWebhookRunsAsItsUserWhoeverSendsIt(t *testing.T) {
	s := newSite(t).load(errands(t))
	path := s.owner.webhookPath("open")
	equal(t, s.owner.webhookPath("open"), path)
	if path == s.other.webhookPath("open") {
		t.Error("two users have one URL")
	}
	sender := s.other.with("Origin", "https://elsewhere.example").with("Cookie", "access_token=secret").with("X-Event", "push")
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		sender.do(method, withQuery(path, "do", `{"count":"calls"}`)+"&a=1&a=2", "\xff\x00raw").is(200,
			"user", "owner", "method", method, "query.a", `["1","2"]`, "headers.x-event", `["push"]`, "headers.cookie", "null",
			"start", base64.StdEncoding.EncodeToString([]byte("\xff\x00raw")),
		).headers("X-Content-Type-Options", "nosniff", "Content-Security-Policy", "sandbox; default-src 'none'", "Set-Cookie", "")
	}
	s.owner.look("counts").is(200, "calls", "5")
	s.other.look("counts").is(200, "", "{}")

	// A person who opens the URL may have been signed in by a proxy.
	sender.with("Sec-Fetch-Site", "same-origin").with("Accept", "text/html").get(path).is(200,
		"headers.authorization", "null", "headers.x-event", "null", "headers.accept", `["text/html"]`)
}

func TestAWebhookAnswersOnlyJSONOrPlainText(t *testing.T) {
	s := newSite(t).load(errands(t))
	path, sender := s.owner.webhookPath("open"), s.visitor()
	for answer, want := range map[string]string{
		`{}`:                                   "204  ",
		`{"text":"<script>alert(1)</script>"}`: "200 text/plain; charset=utf-8 <script>alert(1)</script>",
		`{"status":418,"json":{"short":true}}`: `418 application/json {"short":true}`,
		`{"status":202}`:                       "202  ",
	} {
		response := sender.open("POST", withQuery(path, "answer", answer), nil)
		equal(t, fmt.Sprintf("%d %s %s", response.StatusCode, response.Header.Get("Content-Type"), must(io.ReadAll(response.Body))), want)
		response.Body.Close()
	}
	counted := withQuery(path, "do", `{"count":"calls"}`) + "&answer="
	for _, answer := range []string{`{"status":302}`, `{"status":101}`, `{"status":600}`, `{"text":"a","json":1}`} {
		sender.post(counted+url.QueryEscape(answer), "").refused(502, "Plugin webhook failed.")
	}
	sender.post(withQuery(path, "do", `{"count":"calls","fail":true}`), "").refused(502, "Plugin webhook failed.")
	s.owner.look("counts").is(200, "", "{}")
}

func TestAWebhooksBodyIsLimited(t *testing.T) {
	s := newLoneSite(t).load(errands(t))
	path, largest := s.owner.webhookPath("open"), strings.Repeat("\x01", bundle.MaxWebhookBody)
	s.visitor().post(path, largest).is(200, "size", fmt.Sprint(len(largest)))
	s.visitor().post(path, largest+"x").refused(413, "1024 KiB")
	chunked := s.visitor().open("POST", path, io.MultiReader(strings.NewReader(largest), strings.NewReader("x")))
	defer chunked.Body.Close()
	equal(t, chunked.StatusCode, 413)
	eventually(t, "the budget is whole", func() bool { held, _ := s.bodies.Load(); return held == 0 })
}

func TestEveryMissOfAWebhookIsTheSame(t *testing.T) {
	source := errands(t)
	s, ctx := newLoneSite(t).load(source), t.Context()
	miss := func(path string) {
		t.Helper()
		s.visitor().post(path, "").is(404, "", `{"detail":"No such webhook."}`)
	}
	path := s.owner.webhookPath("open")
	base, token, _ := strings.Cut(path, "/open/")
	_, signed, _ := strings.Cut(token, ".")
	for _, wrong := range []string{
		base + "/open/x", base + "/open/..x", path[:len(path)-1], path + "A", base + "/shared/" + token, base + "/none/" + token,
		"/api/webhooks/no.plugin/open/" + token, base + "/open/" + base64.RawURLEncoding.EncodeToString([]byte("other")) + "." + signed,
	} {
		miss(wrong)
	}

	must(0, s.app.SwitchPlugin(ctx, "owner", errandsNamespace, false))
	miss(path)
	must(0, s.app.SwitchPlugin(ctx, "owner", errandsNamespace, true))
	ungranted, disabled := source, source
	ungranted.Grant.Webhooks, disabled.Config = false, map[string]any{"enabled": false}
	s.load(ungranted)
	miss(path)
	s.load(disabled)
	miss(path)
	s.load(source).visitor().post(path, "").is(200)

	must(0, s.errandsOf("owner").RenewWebhook(ctx, "open"))
	miss(path)
	path = s.owner.webhookPath("open")
	s.visitor().post(withQuery(path, "do", `{"revoke":"open"}`), "").is(200)
	miss(path)
	p, _ := s.app.Registry.Plugin(errandsNamespace)
	equal(t, must(s.app.WebhookURL(ctx, p, "owner", "open")), "")

	path = s.other.webhookPath("open")
	must(0, s.store.RemoveUser(ctx, "other"))
	miss(path)
}

func TestTheHostChecksAWebhooksSignature(t *testing.T) {
	source := errands(t)
	s := newSite(t).load(source)
	sign := func(key, body string) *client {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		return s.visitor().with("X-Hub-Signature-256", fmt.Sprintf("sha256=%X", mac.Sum(nil)))
	}
	path := withQuery(s.owner.webhookPath("shared"), "do", `{"count":"calls"}`)
	sign("the operator's key", "event").post(path, "event").is(200)
	for _, sender := range []*client{s.visitor(), sign("another key", "event"), sign("the operator's key", "another event"), sign("", "event")} {
		sender.post(path, "event").refused(403, "signature")
	}
	s.owner.look("counts").is(200, "calls", "1")

	// This is the second case for HMAC-SHA1 in RFC 2202, in base64.
	sender, body := s.visitor().with("X-Signature", "7/zfauXrL6LSdBbV8YTfnCWafHk="), "what do ya want for nothing?"
	own, others := s.owner.webhookPath("own"), s.other.webhookPath("own")
	sender.post(own, body).refused(403, "signature")
	must(0, must(s.app.UserSecret(errandsNamespace, "owner", "own")).Paste(t.Context(), "Jefe"))
	sender.post(own, body).is(200)
	sender.post(others, body).refused(403, "signature")

	source.Grant.Secrets, source.Grant.UserSecrets = nil, nil
	s.load(source)
	sign("", "event").post(path, "event").refused(403, "signature")
	sender.post(own, body).refused(403, "signature")
}

func TestAFloodOfWebhooksReachesNoOtherURLAndNoLog(t *testing.T) {
	s := newLoneSite(t).load(errands(t))
	path, others := s.owner.webhookPath("open"), s.other.webhookPath("open")
	// flood sends until it has been refused fifty times, and counts the answers with a status.
	flood := func(path string, status int) (answered int) {
		var mu sync.Mutex
		var senders sync.WaitGroup
		refused := 0
		for range 8 {
			senders.Go(func() {
				for sender, more := s.visitor(), true; more; {
					r := sender.post(path, "")
					mu.Lock()
					if r.status == status {
						answered++
					} else if refused++; r.status != 429 || r.header.Get("Retry-After") == "" {
						t.Errorf("status %d: %s", r.status, r.raw)
					}
					more = refused < 50
					mu.Unlock()
				}
			})
		}
		senders.Wait()
		return answered
	}
	answered := flood(withQuery(path, "do", `{"count":"calls"}`), 200)
	s.owner.look("counts").is(200, "calls", fmt.Sprint(answered))
	if missed := flood(path+"x", 404); answered < 100 || missed < 30 {
		t.Errorf("%d requests and %d misses were answered before the limits", answered, missed)
	}
	s.visitor().post(others, "").is(200)
	must(0, s.errandsOf("owner").RenewWebhook(t.Context(), "open"))
	s.visitor().post(s.owner.webhookPath("open"), "").is(200)

	log, metrics := s.pluginLog.String(), string(s.user("admin", true).get("/metrics").is(200).raw)
	equal(t, strings.Count(log, "audit=denial"), 2)
	equal(t, strings.Count(log, "audit=webhook plugin=test.errands handler=open user=owner outcome=ok"), answered+1)
	equal(t, strings.Contains(metrics, `route="`+webhookPath+`",status="429"`), true)
	equal(t, strings.Contains(log+metrics, path[strings.LastIndex(path, ".")+1:]), false)
}

func TestAWebhooksURLHasTheBestKnownAddress(t *testing.T) {
	s := newLoneSite(t).load(errands(t))
	path := s.owner.webhookPath("open")
	p, _ := s.app.Registry.Plugin(errandsNamespace)
	s.app.SetAddress("http://127.0.0.1:7")
	equal(t, must(s.app.WebhookURL(t.Context(), p, "owner", "open")), "http://127.0.0.1:7"+path)
	s.owner.look("url", `"name":"open"`).is(200, "", s.url+path)

	s = newLoneSite(t, func(s *site) { s.edge().URL = must(url.Parse("https://chat.example.com/deerflow")) }).load(errands(t))
	address := s.owner.look("url", `"name":"open"`).is(200).at("")
	path, isPublic := strings.CutPrefix(address, "https://chat.example.com")
	equal(t, isPublic && strings.HasPrefix(path, "/deerflow/api/webhooks/test.errands/open/"), true)
	response := s.visitor().open("POST", path, nil)
	defer response.Body.Close()
	equal(t, response.StatusCode, 200)
}

package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/gateway/edge"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// raw sends the whole text of a request as it is, and then gives the status and body of the answer.
func raw(url, text string) string {
	conn := must(net.Dial("tcp", strings.TrimPrefix(url, "http://")))
	defer conn.Close()
	if _, err := io.WriteString(conn, text); err != nil {
		return err.Error()
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(0, err)
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

func TestAnUnknownHostNameGetsOnlyTheProbes(t *testing.T) {
	s := newSite(t, func(s *site) { s.edge().Hosts = []string{"ours.example"} })
	for request, want := range map[string]string{
		"/api/v1/auth/setup-status HTTP/1.1\r\nHost: rebound.example":                                "421",
		"/api/v1/auth/setup-status HTTP/1.1\r\nHost: rebound.example\r\nX-Forwarded-Host: localhost": "421",
		"/workspace HTTP/1.1\r\nHost: rebound.example":                                               "421",
		"/api/v1/auth/setup-status HTTP/1.1\r\nHost: ours.example:2026":                              "200",
		"/ready HTTP/1.1\r\nHost: balancer.internal":                                                 "200",
	} {
		if got := raw(s.url, "GET "+request+"\r\n\r\n"); !strings.HasPrefix(got, want) {
			t.Errorf("%q: %.200s", request, got)
		}
	}
}

func TestOnlyAConfiguredOriginMayCallFromItsPages(t *testing.T) {
	const front = "https://app.example.com"
	s := newSite(t, func(s *site) {
		s.edge().Origins = []string{front}
		must(0, s.trustOrigins())
	})
	from := func(c *client, origin string) *client {
		return c.with("Origin", origin).with("Sec-Fetch-Site", "cross-site")
	}
	preflight := from(s.visitor(), front).with("Access-Control-Request-Headers", "authorization").open("OPTIONS", "/api/threads", nil)
	preflight.Body.Close()
	equal(t, preflight.StatusCode, 204)
	equal(t, preflight.Header.Get("Access-Control-Allow-Headers"), "authorization")
	from(s.owner, front).post("/api/threads", "{}").is(200).headers("Access-Control-Allow-Origin", front, "Vary", "Origin")
	// An asset is cached for good, so a copy that was fetched with no Origin must not be used with one.
	asset := s.load(pages(t, "pages")).owner.get("/api/plugins").at("0.entry")
	equal(t, strings.Join(s.owner.get(asset).is(200).header.Values("Vary"), ", "), "Origin, Cookie, Authorization")
	for _, origin := range []string{"http://app.example.com", front + ".other.example", front + ":8443", "null"} {
		from(s.owner, origin).post("/api/threads", "{}").is(403).headers("Access-Control-Allow-Origin", "")
	}
}

func TestUnderAPrefixEveryAddressAndCookieHasIt(t *testing.T) {
	s := newSite(t, func(s *site) { s.edge().URL = must(url.Parse("https://chat.example.com/ai")) })
	s.model.Push(modeltest.Say("hello"))
	thread := s.owner.thread("t") // as from a proxy that takes the prefix off
	response := s.owner.open("POST", "/ai"+thread+"/runs/wait", strings.NewReader(say("hi")))
	response.Body.Close()
	equal(t, response.StatusCode, 200)
	if location := response.Header.Get("Content-Location"); !strings.HasPrefix(location, "/ai"+thread+"/runs/") {
		t.Errorf("the run is at %s", location)
	}
	response = s.visitor().open("POST", "/ai/api/v1/auth/logout", nil)
	response.Body.Close()
	equal(t, fmt.Sprint(each(response.Cookies(), func(c *http.Cookie) string { return c.Path })), "[/ai /ai]")
}

func TestABodyThatStopsComingIsCutOffButALongRunIsNot(t *testing.T) {
	const grace = 200 * time.Millisecond
	s := newLoneSite(t, func(s *site) { s.pace = edge.Pace{Grace: grace, BytesPerSecond: 1 << 20} })
	got := raw(s.url, "POST /api/threads HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nAuthorization: "+s.owner.header.Get("Authorization")+"\r\n\r\n{")
	if !strings.HasPrefix(got, "408") {
		t.Error(got)
	}
	time.AfterFunc(3*grace, s.held("at last"))
	s.owner.post("/api/runs/wait", say("hi")).is(200, "messages.1.content", "at last")
}

func TestEveryAnswerNamesItsRequest(t *testing.T) {
	s := newSite(t)
	s.visitor().with(requestIDHeader, "from-the-proxy").get("/api/plugins").is(401).headers(requestIDHeader, "from-the-proxy")
	first := s.visitor().with(requestIDHeader, `a "quoted" one`).get("/nowhere").header.Get(requestIDHeader)
	if second := s.visitor().get("/health").header.Get(requestIDHeader); !usableID.MatchString(first) || first == second {
		t.Errorf("got %q, then %q", first, second)
	}
}

func TestMetricsAreForAdministrators(t *testing.T) {
	s := newLoneSite(t)
	s.owner.get("/metrics").is(403)
	s.owner.get("/api/threads/some-private-id").is(404)
	text := string(s.user("admin", true).get("/metrics").is(200).raw)
	if !strings.Contains(text, `deerflow_http_requests_total{method="GET",route="/api/threads/:thread_id",status="404"} 1`) || strings.Contains(text, "private-id") {
		t.Error(text)
	}
}

func TestHeadIsAnsweredAsGetIs(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]int{"/health": 200, "/": 200, "/api/plugins": 401, "/api/runs/wait": 405} {
		response := s.visitor().open("HEAD", path, nil)
		response.Body.Close()
		equal(t, response.StatusCode, want)
	}
}

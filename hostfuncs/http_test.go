package hostfuncs

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// site is a server on loopback that counts its requests.
type site struct {
	*httptest.Server
	host     string
	requests atomic.Int32
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if to := r.URL.Query().Get("redirect"); to != "" {
			status := http.StatusFound
			if r.URL.Query().Has("keep") {
				status = http.StatusTemporaryRedirect
			}
			http.Redirect(w, r, to, status)
			return
		}
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	s.host = s.Listener.Addr().String()
	return s
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s%s body=%s\n", r.Method, r.Host, r.RequestURI, body)
	_ = r.Header.Write(w)
}

func hostGranted(t *testing.T, hosts ...string) *testHost {
	return newTestHost(t, Config{Permissions: Permissions{HTTP: []string{"*"}}, Grant: Grant{HTTP: hosts}})
}

func fetched(t *testing.T, s *Session, request fetchRequest) fetchResponse {
	t.Helper()
	response, err := s.fetchOne(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestRequestReachesAGrantedHostAndNoOtherSiteThere(t *testing.T) {
	api := newSite(t, echo)
	got := fetched(t, hostGranted(t, api.host).as("owner"), fetchRequest{
		Method: "post", URL: api.URL + "/a b?q=中 文", Body: []byte("data"),
		Header: http.Header{"x-kind": {"note"}, "host": {"other.example"}, "Upgrade": {"websocket"}},
	})
	want := "POST " + api.host + "/a%20b?q=%E4%B8%AD%20%E6%96%87 body=data\n" +
		"Accept-Encoding: gzip\r\nContent-Length: 4\r\nUser-Agent: deerflow\r\nX-Kind: note\r\n"
	if got.Status != 200 || string(got.Body) != want {
		t.Errorf("got %d %q", got.Status, got.Body)
	}
}

func TestUngrantedHostGetsNoRequestAndTheLogSaysHowToGrantIt(t *testing.T) {
	api, other := newSite(t, echo), newSite(t, echo)
	for _, granted := range [][]string{nil, {"*"}, {other.host}} {
		h := hostGranted(t, granted...)
		_, err := h.as("owner").fetchOne(t.Context(), fetchRequest{URL: api.URL})
		wantError(t, err, statusDenied, "HTTP to "+api.host+" is denied")
		wantText(t, h.log.String(), "grant: {http: ['"+api.host+"']}")
	}
	unasked := newTestHost(t, Config{Grant: Grant{HTTP: []string{api.host}}})
	_, err := unasked.as("owner").fetchOne(t.Context(), fetchRequest{URL: api.URL})
	wantError(t, err, statusDenied, "do not ask for it")

	_, err = hostGranted(t, other.host).as("owner").fetchOne(t.Context(), fetchRequest{URL: other.URL + "?redirect=" + api.URL})
	wantError(t, err, statusDenied, api.host)
	if api.requests.Load() != 0 {
		t.Error("a request arrived")
	}
}

func TestDialChecksTheAddressEvenForAnAdmittedName(t *testing.T) {
	api := newSite(t, echo)
	_, err := hostGranted(t, "*").network.dial(t.Context(), "tcp", api.host)
	wantError(t, err, statusDenied, "private or special address")
}

func TestMalformedRequestIsRefused(t *testing.T) {
	api := newSite(t, echo)
	s := hostGranted(t, api.host).as("owner")
	for _, c := range []struct {
		request fetchRequest
		status  byte
		text    string
	}{
		{fetchRequest{URL: "ftp://" + api.host}, statusInvalid, "http:// or https://"},
		{fetchRequest{URL: "http://user@" + api.host}, statusInvalid, "no user name"},
		{fetchRequest{URL: api.URL + "/\n"}, statusInvalid, "control character"},
		{fetchRequest{URL: api.URL, Method: "CONNECT"}, statusInvalid, "a method is"},
		{fetchRequest{URL: api.URL, Method: "TRACE"}, statusInvalid, "a method is"},
		{fetchRequest{URL: api.URL, Header: http.Header{"A": {"b\r\nC: d"}}}, statusFailed, "invalid header"},
		{fetchRequest{URL: api.URL, Header: http.Header{"A": {strings.Repeat("x", maxHeaderBytes)}}}, statusLimit, "64 KiB"},
		{fetchRequest{URL: api.URL, Body: make([]byte, maxBodyBytes+1)}, statusLimit, "8 MiB"},
	} {
		_, err := s.fetchOne(t.Context(), c.request)
		wantError(t, err, c.status, c.text)
	}
	if api.requests.Load() != 0 {
		t.Error("a request arrived")
	}
}

func TestRedirectsFollowABrowsersRules(t *testing.T) {
	first, second := newSite(t, echo), newSite(t, echo)
	s := hostGranted(t, first.host, second.host).as("owner")
	post := fetchRequest{Method: "POST", Body: []byte("data"), Header: http.Header{"Authorization": {"Basic eA"}}}

	post.URL = first.URL + "?redirect=" + second.URL + "/next"
	if got := fetched(t, s, post); got.URL != second.URL+"/next" || !strings.HasPrefix(string(got.Body), "GET") || strings.Contains(string(got.Body), "Basic") {
		t.Errorf("after a 302 to another host: %s %s", got.URL, got.Body)
	}
	post.URL = first.URL + "?keep&redirect=/next"
	got := string(fetched(t, s, post).Body)
	wantText(t, got, "POST "+first.host+"/next body=data")
	wantText(t, got, "Basic")

	post.NoRedirect = true
	if got := fetched(t, s, post); got.Status != 307 || got.Header.Get("Location") != "/next" {
		t.Errorf("with NoRedirect: %+v", got)
	}
}

func TestEveryCapNamesItsLimit(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/full":
			_, _ = w.Write(make([]byte, maxBodyBytes))
		case "/endless": // and tiny on the wire
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for err := error(nil); err == nil && r.Context().Err() == nil; {
				_, err = packer.Write(make([]byte, 1<<20))
				packer.Flush()
				w.(http.Flusher).Flush()
			}
		}
	})
	h := hostGranted(t, api.host)
	for _, c := range []struct {
		path    string
		allowed int
		limit   string
	}{{"/loop", 0, "10 redirects"}, {"/endless", 0, "8 MiB"}, {"/full", 4, "32 MiB a call"}, {"/", 100, "100 requests a call"}} {
		s := h.as("owner")
		for range c.allowed {
			fetched(t, s, fetchRequest{URL: api.URL + c.path})
		}
		_, err := s.fetchOne(t.Context(), fetchRequest{URL: api.URL + c.path})
		wantError(t, err, statusLimit, c.limit)
	}
}

func batchOf(heads ...string) string {
	var batch []byte
	for _, head := range heads {
		batch = appendFrame(appendFrame(batch, head), "")
	}
	return string(batch)
}

func TestBatchRunsConcurrentlyWithATimeoutEach(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(2)
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/never" {
			<-r.Context().Done()
			return
		}
		arrived.Done()
		arrived.Wait() // neither is answered until both are here
		fmt.Fprint(w, r.URL.Path)
	})
	s := hostGranted(t, api.host).as("owner")
	head := func(path, more string) string { return `{"url":"` + api.URL + path + `"` + more + `}` }
	reply := []byte(must(t, s, "fetch", batchOf(head("/a", ""), head("/never", `,"timeout_ms":20`), head("/b", ""))))
	for _, want := range []struct {
		status byte
		body   string
	}{{statusOK, "/a"}, {statusTimeout, ""}, {statusOK, "/b"}} {
		head, rest, _ := cutFrame(reply)
		body, rest, _ := cutFrame(rest)
		reply = rest
		if head[0] != want.status || string(body) != want.body {
			t.Errorf("got %q %q, want %v", head, body, want)
		}
	}
	_, err := ask(t.Context(), s, "fetch", strings.Repeat(batchOf("{}"), maxBatch+1))
	wantError(t, err, statusLimit, "32 requests")
}

func TestEndOfTheCallEndsARequestMidBody(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		cancel()
		<-r.Context().Done()
	})
	_, err := hostGranted(t, api.host).as("owner").fetchOne(ctx, fetchRequest{URL: api.URL, Timeout: time.Hour})
	wantError(t, err, statusFailed, "canceled")
}

func TestServerThatSwitchesProtocolsCannotHoldTheCall(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	_, err := hostGranted(t, api.host).as("owner").fetchOne(t.Context(), fetchRequest{URL: api.URL})
	wantError(t, err, statusFailed, "switched protocols")
}

func TestPluginsShareNoConnectionAndKeepNoCookie(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
		fmt.Fprint(w, r.RemoteAddr, r.Header.Get("Cookie"))
	})
	one, other := hostGranted(t, api.host), hostGranted(t, api.host)
	from := func(h *testHost) string { return string(fetched(t, h.as("owner"), fetchRequest{URL: api.URL}).Body) }
	if first := from(one); from(other) == first || strings.Contains(from(one), "session") {
		t.Error("a connection or a cookie was passed on")
	}
}

func TestNetworkErrorNamesNoAddressOfTheServers(t *testing.T) {
	to := destination{hostrule.Rule{Name: "a.example", Port: 443}, true}
	for want, err := range map[string]error{
		"the name a.example could not be resolved": &net.OpError{Op: "dial", Err: &net.DNSError{Name: "a.example", Server: "10.0.0.2:53"}},
		"the request to a.example failed: EOF":     &net.OpError{Op: "read", Source: &net.TCPAddr{IP: net.IPv4(10, 0, 0, 3)}, Err: io.EOF},
	} {
		if got := explain(to, err).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzDecodeBatch(f *testing.F) {
	f.Add([]byte(batchOf(`{"url":"x","headers":{"A":["b"]},"timeout_ms":18446744073709551615}`, "{}")))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		requests, err := decodeBatch(frames)
		if status := Status(err); len(requests) > maxBatch || err != nil && status != statusInvalid && status != statusLimit {
			t.Errorf("%d requests, %v", len(requests), err)
		}
		for _, r := range requests {
			if r.Timeout < 0 {
				t.Errorf("the timeout is %v", r.Timeout)
			}
		}
	})
}

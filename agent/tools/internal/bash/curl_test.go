package bash

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

const shellToken = "s3cret-of-the-shell"

// site is a server on loopback. It counts its requests.
type site struct {
	*httptest.Server
	host     string
	requests atomic.Int32
	seen     sync.Map
}

func newSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.Close)
	s.host = s.Listener.Addr().String()
	return s
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	body, _ := io.ReadAll(r.Body)
	w.Header()["Date"] = nil
	w.Header().Set("Content-Type", "text/plain")
	query := r.URL.Query()
	switch r.URL.Path {
	case "/status":
		status, _ := strconv.Atoi(query.Get("is"))
		if query.Has("to") {
			w.Header().Set("Location", query.Get("to"))
		}
		w.WriteHeader(status)
		fmt.Fprint(w, "status\n")
	case "/moved":
		http.Redirect(w, r, "/token?"+r.URL.RawQuery, http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/flaky":
		if _, again := s.seen.LoadOrStore(r.URL.RawQuery, true); !again {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, "at last\n")
	case "/never":
		<-r.Context().Done()
	case "/hangup":
		panic(http.ErrAbortHandler)
	case "/large":
		_, _ = w.Write(make([]byte, 9<<20))
	case "/token":
		_, password, _ := r.BasicAuth()
		sent := strings.TrimPrefix(r.Header.Get("X-Key"), "Bearer ") + query.Get("key") + password
		fmt.Fprintln(w, sent == shellToken, sent)
	case "/header":
		for _, name := range query["name"] {
			fmt.Fprintf(w, "%q\n", r.Header.Values(name))
		}
	default:
		kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		if boundary := parameters["boundary"]; boundary != "" {
			body = bytes.ReplaceAll(body, []byte(boundary), []byte("B"))
		}
		fmt.Fprintf(w, "%s %s %s [%s]\n", r.Method, r.RequestURI, kind, body)
	}
}

// curlLines are command lines and their answers. $U and $V are two sites. `task test:shell` holds curl itself to them.
var curlLines = [][2]string{
	{`curl -s $U/a/../b?x=1#top ${U#http://}`, "GET /b?x=1  []\nGET /  []\n"},
	{`curl -s -d a=1 --data-raw @b --data-urlencode 'c=x y&中' $U`, "POST / application/x-www-form-urlencoded [a=1&@b&c=x+y%26%E4%B8%AD]\n"},
	{`printf 'a\r\nb\n' > f; curl -s -d @f --data-binary @f --data-urlencode n@f $U`, "POST / application/x-www-form-urlencoded [ab&a\r\nb\n&n=a%0D%0Ab%0A]\n"},
	{`echo '{"a":1}' | curl -sS --json @- --url $U`, "POST / application/json [{\"a\":1}\n]\n"},
	{`curl -sX PATCH -H 'content-type: application/json' -d '{}' $U`, "PATCH / application/json [{}]\n"},
	{`curl -sG -d a=1 --data-urlencode 'q=x y' "$U/p?z=0"; curl -s --url-query 'a=b c' $U`, "GET /p?z=0&a=1&q=x+y  []\nGET /?a=b+c  []\n"},
	{`echo hi > f.txt; curl -sT f.txt $U/up/`, "PUT /up/f.txt  [hi\n]\n"},
	{`echo hi > f.txt; curl -s -F a=1 -F 'f=@f.txt' -F 'g=@f.txt;type=text/csv;filename="a;b.csv"' -F 'h=<f.txt' --form-string 'i=@x;y' $U | tr -d '\r'`,
		"POST / multipart/form-data [--B\nContent-Disposition: form-data; name=\"a\"\n\n1\n" +
			"--B\nContent-Disposition: form-data; name=\"f\"; filename=\"f.txt\"\nContent-Type: text/plain\n\nhi\n\n" +
			"--B\nContent-Disposition: form-data; name=\"g\"; filename=\"a;b.csv\"\nContent-Type: text/csv\n\nhi\n\n" +
			"--B\nContent-Disposition: form-data; name=\"h\"\n\nhi\n\n--B\nContent-Disposition: form-data; name=\"i\"\n\n@x;y\n--B--\n]\n"},
	{`curl -s -A me -e from -b a=1 -r 0-9 -u u:p -H Accept: -H 'X: 1' -H 'x: 2' -H 'Y;' "$V/header?$(printf 'name=%s&' User-Agent Referer Cookie Range Authorization Accept X Y)"`,
		"[\"me\"]\n[\"from\"]\n[\"a=1\"]\n[\"bytes=0-9\"]\n[\"Basic dTpw\"]\n[]\n[\"1\" \"2\"]\n[\"\"]\n"},
	{`curl -s "http://u:p@${U#http://}/header?name=Authorization"`, "[\"Basic dTpw\"]\n"},
	{`curl -si $U/status?is=404 | tr -d '\r' | LC_ALL=C sort`, "\nContent-Length: 7\nContent-Type: text/plain\nHTTP/1.1 404 Not Found\nstatus\n"},
	{`curl -sIL "$U/status?is=301&to=/x" | grep HTTP; curl -sD h -o /dev/null $U; head -n 1 h`, "HTTP/1.1 301 Moved Permanently\r\nHTTP/1.1 200 OK\r\nHTTP/1.1 200 OK\r\n"},
	{`curl -fsSL -o f $U/status?is=404; echo $?; test -e f`, "curl: (22) The requested URL returned error: 404\n22\n\nExit Code: 1"},
	{`curl -s --fail-with-body $U/status?is=500`, "status\n\nExit Code: 22"},
	{`curl -so /dev/null -w '%{http_code} %{size_download} %{content_type} %header{content-length} %{redirect_url}\n' "$U/status?is=302&to=/x" | sed "s|$U||"`, "302 7 text/plain 7 /x\n"},
	{`for s in 302 307; do curl -sL -d a -w '%{num_redirects} %{url_effective}\n' "$U/status?is=$s&to=/x"; done | sed "s|$U||"`,
		"GET /x  []\n1 /x\nPOST /x application/x-www-form-urlencoded [a]\n1 /x\n"},
	{`curl -sL -u u:p "$U/status?is=302&to=$V/header?name=Authorization"`, "[]\n"},
	{`curl -sSL --max-redirs 2 $U/loop`, "curl: (47) Maximum (2) redirects followed\n\nExit Code: 47"},
	{`curl -s --create-dirs --output-dir d/e -O $U/one.txt?q -o two $U/2 $U/3; cat d/e/one.txt d/e/two`, "GET /3  []\nGET /one.txt?q  []\nGET /2  []\n"},
	{`curl -sS -o no/f $U`, "curl: (23) Failure writing output to destination\n\nExit Code: 23"},
	{`curl -s --retry 2 $U/flaky?$RANDOM$RANDOM`, "at last\n"},
	{`curl -sm 0.05 -w '%{http_code}\n' $U/never`, "000\n\nExit Code: 28"},
	{`timeout 0.05 curl -s $U/never`, "Exit Code: 124"},
	{`curl -sS $V/hangup`, "curl: (52) Empty reply from server\n\nExit Code: 52"},
	{`curl -s $CLOSED; echo $?; curl -s "$U/a b"; echo $?; curl -s nope://x; echo $?; curl -sg "$U/?a[b]={c}"`, "7\n3\n1\nGET /?a[b]={c}  []\n"},
}

// curlSites starts the sites of curlLines, and gives their variables and their hosts.
func curlSites(t *testing.T) (u, v *site, env map[string]string, hosts []string) {
	u, v = newSite(t), newSite(t)
	gone := newSite(t)
	gone.Close()
	closed := gone.host
	return u, v, map[string]string{"U": u.URL, "V": v.URL, "CLOSED": "http://" + closed}, []string{u.host, v.host, closed}
}

func testCurlLines(t *testing.T, r rig) {
	for i, line := range curlLines {
		if got := r.run(t, fmt.Sprint("curl", i), line[0]).Text; got != line[1] {
			t.Errorf("%s\ngave %q\nwant %q", line[0], got, line[1])
		}
	}
}

func TestCurl(t *testing.T) {
	t.Parallel()
	u, _, env, hosts := curlSites(t)
	ungranted := newSite(t)
	env["W"] = ungranted.URL
	var log bytes.Buffer
	r := open(t, Options{Env: env, Grant: hostfuncs.Grant{HTTP: hosts, Secrets: map[string]hostfuncs.Secret{"TOKEN": {Value: shellToken, Hosts: []string{u.host}}}}},
		func(o *builtin.Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	testCurlLines(t, open(t, Options{Env: env, Grant: hostfuncs.Grant{HTTP: hosts}}))

	t.Run("a secret is sent and never seen", func(t *testing.T) {
		r.expect(t, "secret", `echo "$TOKEN"`, "{{secret:TOKEN}}\n")
		for _, how := range []string{
			`-H "X-Key: Bearer $TOKEN" $U/token`, `$U/token?key=$TOKEN`, `-G --data-urlencode key=$TOKEN $U/token`, `-u me:$TOKEN $U/token`, `-L $U/moved?key=$TOKEN`,
		} {
			r.expect(t, "secret", "curl -s "+how, "true [redacted]\n")
		}
		r.expect(t, "secret", `curl -s -H "X-Key: $TOKEN" $V/token`, "sending the secret TOKEN", "Exit Code: 7")
		r.expect(t, "secret", `curl -sL -H "X-Key: $TOKEN" "$U/status?is=302&to=$V/token"`, "false \n")
		r.expect(t, "secret", `curl -s -r 0-3 $U/header?name=Range`, "[]\n") // A range would give an echo of it in slices.
		r.expect(t, "secret", `curl -sS $U/bot$TOKEN/me`, "would not be filled in: it is in a URL's host, path")
		r.expect(t, "secret", `curl -sS -H "X-Key: $(printf %s "$TOKEN" | base64)" $U`, "misspelt or encoded")
		r.expect(t, "secret", `curl -s -d key=$TOKEN $U`, "not in the body", "Exit Code: 2")
		if text := r.Tool().Description; !strings.Contains(text, "$TOKEN (for "+u.host+")") || strings.Contains(text+log.String(), shellToken) {
			t.Errorf("the description is %s\nthe log is %s", text, &log)
		}
	})
	t.Run("a request is in the audit log, without its path", func(t *testing.T) {
		log.Reset()
		r.expect(t, "audit", `curl -s $U/private`, "GET /private")
		for part, want := range map[string]bool{"audit=outgoing_request": true, "origin=" + u.URL: true, "deerflow.shell": true, "user=": true, "private": false} {
			if strings.Contains(log.String(), part) != want {
				t.Errorf("%s is in the log: %t\n%s", part, !want, &log)
			}
		}
	})
	t.Run("another host is denied", func(t *testing.T) {
		r.expect(t, "denied", `curl -s $W`, "has not granted it", "sandbox.grant", "Exit Code: 7")
		r.expect(t, "denied", `curl -sL "$U/status?is=302&to=$W"`, "has not granted it")
		r.expect(t, "denied", `curl -s $U/large`, "limit of 8 MiB", "Exit Code: 63")
		if ungranted.requests.Load() != 0 || !strings.Contains(log.String(), "http: ['"+ungranted.host) || strings.Contains(log.String(), "asks for more") {
			t.Errorf("%d requests arrived, and the log is %s", ungranted.requests.Load(), &log)
		}
	})
	t.Run("what is lacking is named, and nothing is sent", func(t *testing.T) {
		before := u.requests.Load()
		for flags, what := range map[string]string{
			"-k": "-k", "--proxy x": "--proxy", "-c jar": "-c", "-b jar": "cookies", "-H 'Host: x'": "Host", "-w '%{time_connect}'": "%{time_connect}",
			"-F 'a=b;encoder=base64'": "encoder", "-u me": "-u",
		} {
			r.expect(t, "lacking", "curl -s "+flags+" $U", what, "not supported in this sandbox", "Exit Code: 2")
		}
		r.expect(t, "lacking", `curl -s "$U/[1-3]"`, "add -g", "Exit Code: 3")
		if u.requests.Load() != before {
			t.Error("a request arrived")
		}
	})
	t.Run("the deadline keeps the output", func(t *testing.T) {
		r.provider.(*wasm).timeout = 300 * time.Millisecond
		r.expect(t, "deadline", "echo begun; curl $U/never; echo went on", "begun\n", "time limit of 0.3 seconds")
	})
}

func TestWithNoGrantThereIsNoNetwork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	open(t, Options{}).expect(t, "none", "curl -s "+s.URL, "no network", "sandbox.grant", "Exit Code: 7")
	if s.requests.Load() != 0 {
		t.Error("a request arrived")
	}
}

func TestAGrantThatWouldNotHoldIsRefused(t *testing.T) {
	secrets := map[string]hostfuncs.Secret{"KEY": {Value: "v", Hosts: []string{"a.example"}}}
	grant := hostfuncs.Grant{HTTP: []string{"a.example"}, Secrets: secrets}
	for want, o := range map[string]Options{
		"is for the wasm provider": {Provider: Host, Grant: grant},
		"KEY is both":              {Grant: grant, Env: map[string]string{"KEY": "v"}},
		"secrets but no http":      {Grant: hostfuncs.Grant{Secrets: secrets}},
		"only http and secrets":    {Grant: hostfuncs.Grant{SharedStorage: true}},
		"is not a host":            {Grant: hostfuncs.Grant{HTTP: []string{"a.example/v1"}}},
	} {
		if _, err := Open(builtin.Options{}, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

//go:build python

package bash

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// clients defines get(url, headers, timeout) in each of the ways that a script has, with the errors that each should raise.
const clients = `import asyncio, httpx, os, requests, urllib.error, urllib.request
U, V, W, S, TOKEN = (os.environ.get(name) for name in "U V W S TOKEN".split())
async def get_async(url, headers, timeout):
    async with httpx.AsyncClient(follow_redirects=True) as client:
        return (await client.get(url, headers=headers, timeout=timeout)).text
def each(url, headers={}, timeout=60):
    for get, failure, late in (
        (lambda: urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=timeout).read().decode(), urllib.error.URLError, TimeoutError),
        (lambda: requests.get(url, headers=headers, timeout=timeout).text, requests.ConnectionError, requests.Timeout),
        (lambda: httpx.get(url, headers=headers, timeout=timeout, follow_redirects=True).text, httpx.ConnectError, httpx.TimeoutException),
        (lambda: asyncio.run(get_async(url, headers, timeout)), httpx.ConnectError, httpx.TimeoutException),
    ):
        try:
            print(get().strip())
        except late:
            print("too late")
        except failure as error:
            print("failed:", error)
`

func testPythonNetwork(t *testing.T, ungranted rig) {
	u, v, w := newSite(t), newSite(t), newSite(t)
	secure := httptest.NewTLSServer(http.NotFoundHandler())
	defer secure.Close()
	r := open(t, Options{
		Env: map[string]string{"U": u.URL, "V": v.URL, "W": w.URL, "S": secure.URL},
		Grant: hostfuncs.Grant{
			HTTP:    []string{u.host, v.host, secure.Listener.Addr().String()},
			Secrets: map[string]hostfuncs.Secret{"TOKEN": {Value: shellToken, Hosts: []string{u.host}}},
		},
	})
	run := func(r rig, source string) string {
		return r.run(t, "http", "python3 <<'END'\n"+clients+source+"\nEND").Text
	}
	for source, want := range map[string]string{
		`each(U + "/a?b=%E4%B8%AD#c")`:                     "GET /a?b=%E4%B8%AD  []\n",
		`each(U + "/status?is=302&to=" + V + "/there")`:    "GET /there  []\n",
		`each(U + "/token", {"X-Key": "Bearer " + TOKEN})`: "true [redacted]\n",
		`each(U + "/moved?key=" + TOKEN)`:                  "true [redacted]\n",
		`each(V + "/token", {"X-Key": TOKEN})`:             "sending the secret TOKEN",
		`each(W)`:                                          "has not granted it; the operator can grant",
		`each(U + "/status?is=302&to=" + W)`:               "has not granted it",
		`each(U + "/large")`:                               "limit of 8 MiB",
		`each(U + "/never", timeout=0.05)`:                 "too late\n",
		`each(S)`:                                          "unknown authority", // So it went by TLS, and was checked.
	} {
		if got := run(r, source); strings.Count(got, want) != 4 || strings.Count(got, "\n") != 4 {
			t.Errorf("%s\ngave %s\nwant %q from each", source, got, want)
		}
	}
	const sending = `print(TOKEN, requests.get(U + "/token", auth=("me", TOKEN), params={}).text, end="")
print(requests.post(U, json={"a": 1}).text, requests.put(U, data=iter([b"x\r\n", b"y"])).text, httpx.post(U, data={"a": "b"}).text, sep="", end="")
print(requests.head(U).status_code, requests.get(U + "/status?is=404").reason, requests.get(U + "/status?is=302&to=/x", allow_redirects=False).headers["location"])
with requests.Session() as session:
    print([b"".join(session.get(U, stream=True).iter_content(2)) for _ in "ab"])`
	const sent = "{{secret:TOKEN}} true [redacted]\nPOST / application/json [{\"a\": 1}]\nPUT /  [x\r\ny]\nPOST / application/x-www-form-urlencoded [a=b]\n" +
		"200 Not Found /x\n[b'GET /  []\\n', b'GET /  []\\n']\n"
	if got := run(r, sending); got != sent {
		t.Errorf("got %q, want %q", got, sent)
	}
	for _, call := range []string{
		`requests.post(U, data={"key": TOKEN})`, `requests.post(U, files={"key": (None, TOKEN)})`, `httpx.post(U, json={"key": TOKEN})`, `httpx.get(U + "/bot" + TOKEN)`,
	} {
		if got := run(r, call); !strings.Contains(got, "the secret TOKEN would not be filled in") {
			t.Errorf("%s gave %s", call, got)
		}
	}
	r.expect(t, "http", `for i in $(seq 99); do curl -so /dev/null $U; done; python3 -c '
import os, urllib.request
for n in 100, 101: print(n, urllib.request.urlopen(os.environ["U"]).status)'`, "100 200\n", "limit of 100 requests")

	if got := run(ungranted, `each("`+w.URL+`")`); strings.Count(got, "this sandbox has no network") != 4 {
		t.Error(got)
	}
	if n := w.requests.Load(); n != 0 {
		t.Errorf("%d requests reached a host that is not granted", n)
	}
}

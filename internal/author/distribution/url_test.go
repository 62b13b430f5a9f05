package distribution

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v, want %q and no credential", err, want)
	}
}

func TestDownloadFromAURL(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/latest/notes.zip":
			http.Redirect(w, r, "/blob", http.StatusFound)
		case "/blob":
			_, _ = io.WriteString(w, "the zip"+r.Referer())
		case "/page":
			_, _ = io.WriteString(w, "<!doctype html>")
		case "/round":
			http.Redirect(w, r, "/round", http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/huge":
			w.Header().Set("Content-Length", strconv.Itoa(MaxBytes+1))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer site.Close()

	var done, total int64
	client := Client{Progress: func(d, t int64) { done, total = d, t }}
	get := func(path, query string) (*Download, error) {
		return client.Get(t.Context(), strings.Replace(site.URL, "//", "//me:hush@", 1)+path+"?"+query)
	}
	got, err := get("/latest/notes.zip", "token=hush")
	if err != nil || got.Name != "notes.zip" || string(got.Data) != "the zip" || done != 7 || total != 7 {
		t.Fatalf("got %+v, %v, with %d of %d reported", got, err, done, total)
	}
	other, err := get("/latest/notes.zip", "id=2")
	if err != nil || other.Origin == got.Origin || strings.Contains(got.Origin, "hush") {
		t.Errorf("the origins are %s and %+v (%v)", got.Origin, other, err)
	}
	for path, want := range map[string]string{
		"/gone": "404 Not Found", "/page": "it is a web page", "/round": "redirects", "/cut": "unexpected EOF", "/huge": "larger than 96 MiB",
	} {
		_, err := get(path, "token=hush")
		expectError(t, err, want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestDownloadOfUnknownSizeEndsAtTheLimit(t *testing.T) {
	if _, err := readAll(endless{}, -1); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyThisMachineIsReachedWithoutTLS(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://example.com/a.zip": true, "http://localhost:8000/a.zip": true, "http://[::1]/a.zip": true,
		"http://example.com/a.zip": false, "http://localhost.example.com/a.zip": false, "http://192.0.2.1/a.zip": false,
	} {
		u, _ := url.Parse(address)
		if err := (Client{}).allows(u); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
		if err := (Client{PlainHTTP: true}).allows(u); err != nil {
			t.Errorf("%s, with PlainHTTP: %v", address, err)
		}
	}
}

func TestReferencesAreToldFromPaths(t *testing.T) {
	for text, want := range map[string]bool{
		"oci://registry/notes": true, "registry.example.com/acme/notes:1.0.0": true, "localhost/notes": true, "127.0.0.1:5000/notes": true,
		"notes.zip": false, "dist/notes": false, "./notes": false, "../dist/notes": false, "/srv/notes": false, `C:\notes`: false,
	} {
		if IsReference(text) != want {
			t.Errorf("IsReference(%q) is %v", text, !want)
		}
	}
}

package runtime

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

func TestModulesOfOtherPDKsRunFromADeclaration(t *testing.T) {
	for _, test := range []struct {
		module, export, want string
		kind                 error
	}{
		{"count_vowels", "count_vowels", `"count":5,"total":5`, nil}, // Its total is a var, which lasts one call.
		{"config", "run_test", `{"config": "the operator's value"}`, nil},
		{"noop", "run_test", "null", nil},
		{"fail", "run_test", "Some error message", ErrFailed},
		{"hello", "run_test", "not valid JSON): Hello, world!", ErrFailed},
	} {
		source := foreign(t, "test.foreign", guesttest.Extism(t, test.module), test.export)
		source.Config = map[string]any{"thing": "the operator's value"}
		r := open(t, Options{}, source)
		for range 2 {
			result, err := r.Call(t.Context(), action("test.foreign", test.export, "owner", `{"text":"aeio"}`))
			if !errors.Is(err, test.kind) || !strings.Contains(fmt.Sprint(string(result), err), test.want) {
				t.Errorf("%s: got %s, %v; want %s", test.module, result, err, test.want)
			}
		}
	}
}

func TestExtismRequestsAreUnderTheGrant(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
			return
		}
		w.Header().Set("X-Answer", "42")
		fmt.Fprintf(w, `"%s %s"`, r.Method, r.Header.Get("X-Question"))
	}))
	defer server.Close()
	source := foreign(t, "test.fetcher", wat.Guest(t, "fetcher"), "body", "headers")
	r := open(t, Options{}, source)
	fetch := func(export, path string) string {
		request := fmt.Sprintf(`{"url":"%s%s","method":"post","headers":{"x-question":"why"}}`, server.URL, path)
		result, err := r.Call(t.Context(), action("test.fetcher", export, "owner", request))
		return fmt.Sprint(string(result), err)
	}

	if got := fetch("body", "/"); !strings.Contains(got, "denied") || requests.Load() != 0 || r.logged("to_allow") == 0 {
		t.Errorf("with no grant: %s, after %d requests", got, requests.Load())
	}
	source.Grant.HTTP = []string{"127.0.0.1"}
	r.mustLoad(source)
	if body, headers := fetch("body", "/"), fetch("headers", "/"); body != `"POST why"<nil>` || !strings.Contains(headers, `"x-answer":"42"`) {
		t.Errorf("with the grant: %s and %s", body, headers)
	}
	if got := fetch("body", "/away"); !strings.Contains(got, "denied") || requests.Load() != 3 {
		t.Errorf("redirected to a host that is not granted: %s, after %d requests", got, requests.Load())
	}
}

package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/plugintest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestCompiledBundleCallsALocalServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(github))
	defer server.Close()
	p := plugintest.Load(t, runtime.Source{
		Path:   "examples/github-issues",
		Config: map[string]any{"enabled": true, "api_url": server.URL},
		Grant:  grantFor(server.Listener.Addr().String(), token),
	})
	if got := p.Must(bundle.Tool, "list_issues", "owner", `{"repository":"acme/shop"}`); !strings.Contains(got, `"title":"Leaked [redacted]"`) {
		t.Error(got)
	}
}

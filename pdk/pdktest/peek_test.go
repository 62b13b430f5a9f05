package pdktest_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

func connect(c *pdk.Call, in order) (any, error) { return nil, c.Storage().Put("token", in.Do) }

// refresh is the example in docs/go.md.
func refresh(c *pdk.Call, _ order) (any, error) {
	var token string
	if _, err := c.Storage().Peek("token", &token); err != nil {
		return nil, err
	}
	response, err := c.Fetch(pdk.Request{URL: "https://api.example.com/feed", Header: pdk.Header{"X-Token": {token}}})
	if err != nil {
		return nil, err
	}
	return string(response.Body), c.Storage().Put("feed", response.Body)
}

func TestAnotherCallWritesWhileAHandlerThatPeekedMakesItsRequest(t *testing.T) {
	var h *pdktest.Host
	h = pdktest.New(t, pdk.Plugin{
		Namespace: "test.feed", Title: "Feed", Permissions: pdk.Permissions{HTTP: []string{"api.example.com"}},
		Handlers: []pdk.Handler{pdk.Action("connect", connect), pdk.Action("refresh", refresh)},
	}, pdktest.Options{
		Grant: hostfuncs.Grant{HTTP: []string{"api.example.com"}},
		HTTP: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			err := h.As("ann").Action("connect", order{"second"}, nil)
			fmt.Fprint(w, r.Header.Get("X-Token"), " ", err)
		}),
	})
	if err := h.As("ann").Action("connect", order{"first"}, nil); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"first <nil>", "second <nil>"} {
		var got string
		if err := h.As("ann").Action("refresh", nil, &got); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

package pdkhttp

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

func TestADivertedTransportSendsThroughTheHost(t *testing.T) {
	get := func(c *pdk.Call, in struct{ URL string }) (string, error) {
		standard := &http.Transport{ForceAttemptHTTP2: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("it dialled")
		}}
		divert(standard, c)
		response, err := (&http.Client{Transport: standard}).Get(in.URL)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	hosts := []string{"127.0.0.1"}
	plugin := pdk.Plugin{Namespace: "test.divert", Title: "Divert", Permissions: pdk.Permissions{HTTP: hosts}, Handlers: []pdk.Handler{pdk.Action("get", get)}}
	host := pdktest.New(t, plugin, pdktest.Options{
		Grant: hostfuncs.Grant{HTTP: hosts},
		HTTP:  http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Scheme) }),
	})
	for _, scheme := range []string{"http", "https"} {
		var got string
		if err := host.As("ann").Action("get", map[string]string{"URL": scheme + "://127.0.0.1/"}, &got); err != nil || got != scheme {
			t.Errorf("%s: got %q, %v", scheme, got, err)
		}
	}
}

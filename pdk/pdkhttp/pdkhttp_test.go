package pdkhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdkhttp"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

type target struct {
	URL     string
	Timeout time.Duration
}

func post(c *pdk.Call, in target) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), in.Timeout)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, "POST", in.URL, strings.NewReader("data"))
	request.Header.Set("X-Key", pdk.Secret("key"))
	response, err := pdkhttp.Client(c).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%s from %s: %s", response.Status, response.Request.URL, body), err
}

func TestClientSendsThroughTheHost(t *testing.T) {
	web := http.NewServeMux()
	web.Handle("api.example/old", http.RedirectHandler("/new", http.StatusTemporaryRedirect))
	web.Handle("api.example/away", http.RedirectHandler("https://other.example/new", http.StatusTemporaryRedirect))
	web.HandleFunc("api.example/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	web.HandleFunc("POST /new", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %v", body, r.Header.Get("X-Key") == "hunter2")
	})
	hosts := []string{"api.example", "other.example"}
	owner := pdktest.New(t, pdk.Plugin{
		Handlers: []pdk.Handler{pdk.Action("post", post)}, Permissions: pdk.Permissions{HTTP: hosts, Secrets: []string{"key"}},
	}, pdktest.Options{
		HTTP: web, Grant: hostfuncs.Grant{HTTP: hosts, Secrets: map[string]hostfuncs.Secret{"key": {Value: "hunter2", Hosts: hosts[:1]}}},
	}).As("owner")

	var got string
	if err := owner.Action("post", target{"https://api.example/old", time.Minute}, &got); got != "200 OK from https://api.example/new: data true" {
		t.Errorf("got %q, %v", got, err)
	}
	if err := owner.Action("post", target{"https://api.example/away", time.Minute}, nil); !errors.Is(err, pdk.ErrDenied) {
		t.Errorf("a redirect that would take the secret gave %v", err)
	}
	if err := owner.Action("post", target{"https://api.example/slow", 20 * time.Millisecond}, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the context's deadline: %v", err)
	}
}

func TestASecretWorksInBasicAuthenticationAndIsRefusedInAForm(t *testing.T) {
	signIn := func(c *pdk.Call, in target) (string, error) {
		request, _ := http.NewRequestWithContext(context.Background(), "GET", in.URL, nil)
		request.SetBasicAuth("me", pdk.Secret("key"))
		response, err := pdkhttp.Client(c).Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		form, err := pdkhttp.Client(c).PostForm(in.URL, url.Values{"key": {pdk.Secret("key")}})
		if err == nil {
			form.Body.Close()
		}
		return fmt.Sprint(response.Status, "; ", err), nil
	}
	hosts := []string{"api.example"}
	owner := pdktest.New(t, pdk.Plugin{
		Handlers: []pdk.Handler{pdk.Action("sign_in", signIn)}, Permissions: pdk.Permissions{HTTP: hosts, Secrets: []string{"key"}},
	}, pdktest.Options{
		Grant: hostfuncs.Grant{HTTP: hosts, Secrets: map[string]hostfuncs.Secret{"key": {Value: "hunter2", Hosts: hosts}}},
		HTTP: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "hunter2" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}),
	}).As("owner")
	var got string
	err := owner.Action("sign_in", target{URL: "https://api.example/"}, &got)
	if !strings.HasPrefix(got, "200 OK; ") || !strings.Contains(got, "the secret key would not be filled in: it is in a request's body or form") {
		t.Errorf("got %q, %v", got, err)
	}
}

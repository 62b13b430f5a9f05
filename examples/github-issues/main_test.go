package main

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

const token = "test-token-4f9a"

// github has one private repository. Like the real one, it wants a User-Agent,
// refuses a wrong token, and hides what needs a token from a request with none.
func github(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, message string) { http.Error(w, `{"message":"`+message+`"}`, status) }
	switch given := r.Header.Get("Authorization"); {
	case r.UserAgent() == "":
		refuse(http.StatusForbidden, "No User-Agent")
	case given != "" && given != "Bearer "+token:
		refuse(http.StatusUnauthorized, "Bad credentials")
	case given == "" || r.URL.Path != "/repos/acme/shop/issues":
		refuse(http.StatusNotFound, "Not Found")
	default:
		w.Header().Set("Link", `<https://api.github.com/repositories/1/issues?page=3>; rel="next"`)
		fmt.Fprintf(w, `[
			{"number": 8, "title": "A change", "pull_request": {"url": "u"}},
			{"number": 7, "title": "Leaked %s", "state": "open", "body": %q, "html_url": "https://github.com/acme/shop/issues/7",
			 "user": {"login": "reporter"}, "labels": [{"name": "bug"}]}]`, token, r.URL.RawQuery)
	}
}

func grantFor(host, value string) hostfuncs.Grant {
	return hostfuncs.Grant{HTTP: []string{host}, Secrets: map[string]hostfuncs.Secret{tokenName: {Value: value, Hosts: []string{host}}}}
}

func granted(t *testing.T, grant hostfuncs.Grant) *pdktest.Host {
	return pdktest.New(t, plugin, pdktest.Options{Grant: grant, HTTP: http.HandlerFunc(github)})
}

func TestIssuesAreListedWithATokenThatThePluginNeverSees(t *testing.T) {
	var got page
	err := granted(t, grantFor("api.github.com", token)).As("owner").
		Tool("list_issues", search{Repository: "acme/shop", Labels: []string{"bug", "a&b"}, Page: 2}, &got)
	want := page{NextPage: 3, Issues: []issue{{
		Number: 7, Title: "Leaked [redacted]", State: "open", Author: "reporter", Labels: []string{"bug"},
		URL: "https://github.com/acme/shop/issues/7", Excerpt: "labels=bug%2Ca%26b&page=2&per_page=20&state=open",
	}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestModelLearnsWhyGitHubRefused(t *testing.T) {
	for want, grant := range map[string]hostfuncs.Grant{
		"GitHub answered 401: Bad credentials": grantFor("api.github.com", "expired"),
		"GitHub answered 404: Not Found":       {HTTP: []string{"api.github.com"}},
	} {
		var got page
		if err := granted(t, grant).As("owner").Tool("list_issues", search{Repository: "acme/shop"}, &got); got.Error != want {
			t.Errorf("got %+v, %v; want %s", got, err, want)
		}
	}
}

func TestWithNoGrantTheOperatorLearnsWhatToAdd(t *testing.T) {
	host := granted(t, hostfuncs.Grant{})
	err := host.As("owner").Tool("list_issues", search{Repository: "acme/shop"}, nil)
	if !errors.Is(err, pdk.ErrDenied) || !strings.Contains(host.Log(), "grant: {http: ['api.github.com']}") {
		t.Errorf("got %v, and the log %s", err, host.Log())
	}
}

func TestRepositoryCannotChangeThePath(t *testing.T) {
	owner := granted(t, grantFor("api.github.com", token)).As("owner")
	for _, repository := range []string{"acme", "../user", "acme/shop/keys", "acme/shop?x=", "acme/a#b", "/"} {
		if err := owner.Tool("list_issues", search{Repository: repository}, nil); !errors.Is(err, pdk.ErrInvalid) {
			t.Errorf("%s: %v", repository, err)
		}
	}
}

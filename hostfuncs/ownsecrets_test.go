package hostfuncs

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

type userSecretService = func(context.Context, Caller, string, UserSecret) (string, error)

func ownSecretConfig(asked, granted []string, service userSecretService) Config {
	return Config{
		Permissions: Permissions{HTTP: []string{"*"}, UserSecrets: map[string]UserSecret{"token": {Hosts: asked}}},
		Grant:       Grant{HTTP: []string{"127.0.0.1"}, UserSecrets: map[string]UserSecret{"token": {Hosts: granted}}},
		Services:    Services{UserSecret: service},
	}
}

// ownersToken is the secret of a user who has agreed to those hosts.
func ownersToken(hosts ...string) userSecretService {
	return func(_ context.Context, c Caller, _ string, secret UserSecret) (string, error) {
		if c.UserID != "owner" || len(secret.HostsBeyond(hosts)) > 0 {
			return "", Errorf(ErrNotFound, "none")
		}
		return token, nil
	}
}

func TestAUsersSecretIsFilledAndBlankedAsTheOperatorsIs(t *testing.T) {
	api := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, r.Header.Get("X-Key") == "Bearer "+token, r.URL.Query().Get("k") == token, password == token, " "+token)
	})
	here := []string{api.host}
	h := newTestHost(t, ownSecretConfig(here, here, ownersToken(api.host)))
	request := fetchRequest{URL: api.URL + "?k=" + written, Header: bearer.Clone()}
	request.Header.Set("Authorization", "basic "+base64.RawURLEncoding.EncodeToString([]byte("m:"+written)))
	wantText(t, string(fetched(t, h.as("owner"), request).Body), "true true true [redacted]")
	_, err := h.as("other").fetchOne(t.Context(), request)
	wantError(t, err, statusNotFound, "on the plugin's card")
	fetched(t, h.as("other"), fetchRequest{URL: api.URL})

	// A new version that no longer asks for the secret can't read what the last one left at the host.
	config := ownSecretConfig(here, here, ownersToken(api.host))
	config.Permissions.UserSecrets = nil
	wantText(t, string(fetched(t, newTestHost(t, config).as("owner"), fetchRequest{URL: api.URL}).Body), " [redacted]")

	down := func(context.Context, Caller, string, UserSecret) (string, error) {
		return "", errors.New("the disk at /srv")
	}
	_, err = newTestHost(t, ownSecretConfig(here, here, down)).as("owner").fetchOne(t.Context(), fetchRequest{URL: api.URL})
	wantError(t, err, statusFailed, "the user's secret token is unavailable")
}

func TestARedirectTakesAUsersSecretOnlyToHostsThatTheyAgreedTo(t *testing.T) {
	other, api := newSite(t, echo), newSite(t, echo)
	both := []string{api.host, other.host}
	for _, agreed := range [][]string{both, {api.host}} {
		s, follows := newTestHost(t, ownSecretConfig(both, both, ownersToken(agreed...))).as("owner"), slices.Contains(agreed, other.host)
		got := fetched(t, s, fetchRequest{URL: api.URL + "?redirect=" + other.URL, Header: bearer})
		_, err := s.fetchOne(t.Context(), fetchRequest{URL: api.URL + "?k=" + written + "&redirect=" + other.URL})
		if strings.Contains(string(got.Body), "X-Key: Bearer [redacted]") != follows || (err == nil) != follows {
			t.Errorf("with %v agreed to: %s, %v", agreed, got.Body, err)
		}
	}
}

func TestAUsersSecretIsNotLoadedForAHostThatCannotKnowIt(t *testing.T) {
	api, elsewhere := newSite(t, echo), []string{"api.example"}
	s := newTestHost(t, ownSecretConfig(elsewhere, elsewhere, func(context.Context, Caller, string, UserSecret) (string, error) {
		t.Error("it was loaded")
		return token, nil
	})).as("owner")
	fetched(t, s, fetchRequest{URL: api.URL})
	_, err := s.fetchOne(t.Context(), fetchRequest{URL: api.URL, Header: bearer})
	wantError(t, err, statusDenied, "sending the secret token to "+api.host)
}

func TestAPluginCannotChoosePlainHTTPForAUsersSecret(t *testing.T) {
	rule := newNetwork(ownSecretConfig([]string{"a.example:80"}, []string{"a.example"}, nil)).userSecrets["token"]
	if rule.mayGoTo(destination{hostrule.Rule{Name: "a.example", Port: 80}, false}) {
		t.Error("it may go in the clear")
	}
}

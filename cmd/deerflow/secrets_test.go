package main

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/oauthtest"
)

const (
	pastedSecret   = "ghp_0nly-the-user-kn0ws-this"
	courierSecrets = "/api/plugins/test.courier/me/secrets"
	keyFile        = ".deer-flow/vault.key"
)

// vaultRig is an API that knows one pasted secret and a provider's tokens.
type vaultRig struct {
	*testing.T
	provider *oauthtest.Provider
	api      *httptest.Server
	token    string
}

func newVaultRig(t *testing.T) *vaultRig {
	r := &vaultRig{T: t, provider: oauthtest.New(t, oauthtest.Settings{})}
	r.api = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, valid := r.provider.GrantOf(request)
		fmt.Fprint(w, "accepted: ", valid || request.Header.Get("Authorization") == "Bearer "+pastedSecret)
	}))
	t.Cleanup(r.api.Close)
	return r
}

func (r *vaultRig) deploy(database string) *deployment {
	d := newDeployment(r.T)
	d.env = []string{"CLIENT_SECRET=" + oauthtest.ClientSecret}
	d.write("config.yaml", database+fmt.Sprintf(`log_level: debug
plugins:
- use: courier
  grant:
    http: [127.0.0.1]
    user_secrets:
      token: {hosts: [127.0.0.1]}
      account:
        hosts: [127.0.0.1]
        oauth: {authorize_url: "%s/authorize", token_url: "%[1]s/token", client_id: %s, client_secret: $CLIENT_SECRET}
`, r.provider.URL, oauthtest.ClientID))
	must(r, os.CopyFS(d.path("courier"), os.DirFS(guesttest.Bundle(r, "testdata/guests/courier"))))
	return d
}

func (r *vaultRig) paste(s *server) {
	s.expect(200, r.token, "PUT "+courierSecrets+"/token", `{"value":"`+pastedSecret+`"}`)
}

func (r *vaultRig) send(s *server, secret string) string {
	return s.expect(200, r.token, "POST /api/plugins/test.courier/actions/send", fmt.Sprintf(`{"url":%q,"secret":%q}`, r.api.URL, secret))
}

// holds searches for a text as it is, and in the encodings that a record could have.
func holds(data []byte, text string) bool {
	forms := []string{text, hex.EncodeToString([]byte(text))}
	for skipped := range 3 {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(text[skipped:]))[:16])
	}
	return slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(data, []byte(form)) })
}

func unpacked(t *testing.T, path string) []byte {
	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	var all bytes.Buffer
	for _, entry := range archive.File {
		content, err := entry.Open()
		must(t, err)
		_, err = io.Copy(&all, content)
		must(t, err)
	}
	return all.Bytes()
}

// testSecretsAtRest makes its deployments with database. rawData gives every byte of its database.
func (r *vaultRig) testSecretsAtRest(database func() string, rawData func(*deployment) []byte) {
	t, from := r.T, r.deploy(database())
	s := from.serve()
	r.token = from.signUp(keeper)
	r.paste(s)
	var begun struct{ URL string }
	must(t, json.Unmarshal([]byte(s.expect(200, r.token, "POST "+courierSecrets+"/account/connect", "")), &begun))
	s.expect(200, r.token, "GET "+r.provider.Approve(begun.URL, "Ann").RequestURI(), "")
	expectContains(t, r.send(s, "token"), "accepted: true")
	expectContains(t, r.send(s, "account"), "accepted: true")
	said, err := from.command("backup", "all.zip").CombinedOutput()
	must(t, err)
	expectContains(t, string(said), "is not in the backup", "vault.key")
	s.stop(syscall.SIGTERM)

	key, err := os.ReadFile(from.path(keyFile))
	must(t, err)
	for where, data := range map[string][]byte{"the database": rawData(from), "the backup": unpacked(t, from.path("all.zip")), "the log": []byte(s.logged())} {
		for _, secret := range append(r.provider.Issued(), pastedSecret, oauthtest.ClientSecret, strings.TrimSpace(string(key))) {
			if holds(data, secret) {
				t.Errorf("%s has %s", where, secret)
			}
		}
		if !holds(data, keeper) {
			t.Errorf("%s lacks even %s, so a search of it shows nothing", where, keeper)
		}
	}

	to := r.deploy(database())
	said, err = to.command("restore", from.path("all.zip")).CombinedOutput()
	must(t, err)
	expectContains(t, string(said), "put the old one in")
	s = to.serve()
	expectContains(t, s.logged(), "encrypted with a key that this server does not have")
	expectContains(t, s.expect(200, r.token, "GET "+courierSecrets, ""), `"locked"`)
	expectContains(t, r.send(s, "token"), "no longer has the key")
	r.paste(s)
	expectContains(t, r.send(s, "token"), "accepted: true")
	s.stop(syscall.SIGTERM)

	// The old key turns up. Neither what it sealed nor what was entered meanwhile is lost.
	to.write(".env", "DEERFLOW_VAULT_KEY="+string(key))
	s = to.serve()
	expectContains(t, r.send(s, "token"), "accepted: true")
	expectContains(t, r.send(s, "account"), "accepted: true")
	s.stop(syscall.SIGTERM)
}

func TestNoSecretIsStoredInClearAndTheKeyRestoresThem(t *testing.T) {
	t.Parallel()
	newVaultRig(t).testSecretsAtRest(func() string { return "" }, func(d *deployment) []byte {
		data, err := os.ReadFile(d.database())
		must(t, err)
		return data
	})
}

package app

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestASecretStillChecksSignaturesWhenItGainsAHost(t *testing.T) {
	dir := t.TempDir()
	const declared = `{"namespace": "test.signed", "title": "Signed", "frontend": {"module": "signed", "code": "export default {};"},
		"permissions": {"user_secrets": {"key": {"hosts": ["old.example.com", "new.example.com"]}}}}`
	if err := os.WriteFile(filepath.Join(dir, "plugin.json"), []byte(declared), 0o600); err != nil {
		t.Fatal(err)
	}
	newHookRig(t, modeltest.New(t, modeltest.Chat), "models: [MODEL]").open(t).as(t, "ann", func(u hookUser) {
		if _, err := u.Reload(u.Context(), []runtime.Source{{Name: "signed", Path: dir, GrantAsked: true, Required: true}}); err != nil {
			u.Fatal(err)
		}
		hook := &Webhook{Caller: hostfuncs.Caller{Namespace: "test.signed", UserID: u.key.UserID}}
		hook.plugin, _ = u.Registry.Plugin(hook.Namespace)
		if err := u.Credentials.Paste(u.Context(), credentials.Slot{Caller: hook.Caller, Name: "key"}, "signing key", []string{"old.example.com"}); err != nil {
			u.Fatal(err)
		}
		if key, err := u.signingKey(u.Context(), hook, "key"); key != "signing key" {
			u.Errorf("got %q, %v", key, err)
		}
	})
}

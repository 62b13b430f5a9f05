package runtime

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// signedFolder gives a working plugin, signed with a new key.
func signedFolder(t *testing.T) (Source, bundle.Files, ed25519.PublicKey) {
	t.Helper()
	source := foreign(t, "test.stray", wat.Guest(t, "stray"), "ok")
	files, err := bundle.ReadFiles(source.Path)
	if err != nil {
		t.Fatal(err)
	}
	public, private, _ := ed25519.GenerateKey(nil)
	if err := files.Sign(private); err != nil {
		t.Fatal(err)
	}
	source.Path = folder(t, files)
	return source, files, public
}

func (r *testRegistry) expectRefusal(source Source, want string) {
	r.t.Helper()
	if failures, err := r.Load(r.t.Context(), []Source{source}); err != nil || len(failures) != 1 || !strings.Contains(failures[0].Error(), want) {
		r.t.Errorf("got %v and %v, want a failure with %q", failures, err, want)
	}
}

func TestChangedFileIsRefusedWhetherOrNotKeysAreRequired(t *testing.T) {
	source, files, key := signedFolder(t)
	r := open(t, Options{}, source)
	if !key.Equal(r.Plugins()[0].Signer()) {
		t.Errorf("the signer is %x", r.Plugins()[0].Signer())
	}
	files["plugin.wasm"][0]++ // which the compiler would complain of, were it asked
	source.Path = folder(t, files)
	r.expectRefusal(source, "Invalid bundle signature (plugin.wasm): it was changed")
	r.must(action("test.stray", "ok", "owner", "{}"))

	delete(files, bundle.SignatureFile)
	source.Path, source.TrustedKeys = folder(t, files), []ed25519.PublicKey{key}
	r.expectRefusal(source, "it is not signed")
	r.must(action("test.stray", "ok", "owner", "{}"))
}

func TestOldVersionDoesNotOutlastTrustInItsSigner(t *testing.T) {
	source, _, key := signedFolder(t)
	other, _, _ := ed25519.GenerateKey(nil)
	source.TrustedKeys = []ed25519.PublicKey{other, key}
	r := open(t, Options{}, source)
	source.TrustedKeys = source.TrustedKeys[:1]
	r.expectRefusal(source, "not among trusted_keys")
	if len(r.Plugins()) > 0 {
		t.Error("it still serves")
	}
}

func TestPinsHoldTheFileAndTheNamespace(t *testing.T) {
	source, files, _ := signedFolder(t)
	zip, err := files.Zip()
	if err != nil {
		t.Fatal(err)
	}
	source.Path, source.Digest, source.Namespace = filepath.Join(folder(t, bundle.Files{"a.zip": zip}), "a.zip"), bundle.Digest(zip), "test.stray"
	r := open(t, Options{}, source)

	moved := source
	moved.Namespace = "test.other"
	r.expectRefusal(moved, "claims the namespace test.stray, and is pinned to test.other")
	for i := range zip {
		if i%97 != 0 {
			continue
		}
		zip[i] ^= 1
		if err := os.WriteFile(source.Path, zip, 0o600); err != nil {
			t.Fatal(err)
		}
		r.expectRefusal(source, "the file has changed")
		zip[i] ^= 1
	}
}

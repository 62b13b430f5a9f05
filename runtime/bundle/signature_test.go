package bundle_test

import (
	"bytes"
	"crypto/ed25519"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var signingKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))

func signedFiles(t testing.TB) files {
	t.Helper()
	read, err := bundle.ReadFiles(valid().folder(t))
	must(t, err)
	must(t, read.Sign(signingKey))
	return valid().with(files{bundle.SignatureFile: string(read[bundle.SignatureFile])})
}

func (f files) inMemory() bundle.Files {
	all := bundle.Files{}
	for name, text := range f {
		all[name] = []byte(text)
	}
	return all
}

func TestEveryByteOfASignedBundleCounts(t *testing.T) {
	all := signedFiles(t).inMemory()
	if key, err := all.Verify(); err != nil || !key.Equal(signingKey.Public()) {
		t.Fatalf("got %x, %v", key, err)
	}
	for name, content := range all {
		for i := range content {
			content[i] ^= 1
			if key, err := all.Verify(); err == nil {
				t.Errorf("with byte %d of %s changed, the signer is %x", i, name, key)
			}
			content[i] ^= 1
		}
	}
}

func TestABrokenSignatureNamesTheCause(t *testing.T) {
	signed := signedFiles(t)
	signature := signed[bundle.SignatureFile]
	other, _, _ := ed25519.GenerateKey(nil)
	for detail, change := range map[string]files{
		"(a.css): it was changed": {"a.css": "p{ }"},
		"(b.css): it was added":   {"b.css": ""},
		"(a.css): it was removed": {"a.css": remove},
		"CRLF line ends":          {bundle.SignatureFile: strings.ReplaceAll(signature, "\n", "\r\n")},
		"upgrade deerflow":        {bundle.SignatureFile: strings.Replace(signature, "signature 1", "signature 2", 1)},
		"it is damaged":           {bundle.SignatureFile: ""},
		"control character":       {"a\nb": ""},
		"not made with the key that it names": {
			bundle.SignatureFile: strings.Replace(signature, bundle.FormatKey(signingKey.Public().(ed25519.PublicKey)), bundle.FormatKey(other), 1),
		},
	} {
		_, err := signed.with(change).inMemory().Verify()
		expectProblem(t, err, "Invalid bundle signature", detail)
	}
}

func TestASignatureOutlastsBeingZippedAgain(t *testing.T) {
	littered := signedFiles(t).under("notes/").with(files{"__MACOSX/notes/._a.css": "x", "notes/.DS_Store": "x", "notes/static/Thumbs.db": "x"})
	read, err := bundle.ReadFiles(littered.zip(t))
	must(t, err)
	if key, err := read.Verify(); err != nil || !key.Equal(signingKey.Public()) {
		t.Errorf("got %x, %v", key, err)
	}
}

func TestAPackedZipHoldsExactlyItsFiles(t *testing.T) {
	all := signedFiles(t).with(files{"说明.txt": "你好", "empty": ""}).inMemory()
	zip, err := all.Zip()
	must(t, err)
	read, err := bundle.ParseFiles("notes.zip", zip)
	if err != nil || !maps.EqualFunc(read, all, bytes.Equal) {
		t.Errorf("got %v, %v", slices.Sorted(maps.Keys(read)), err)
	}
}

func FuzzSignature(f *testing.F) {
	signed := signedFiles(f)
	f.Add(signed[bundle.SignatureFile])
	f.Add("deerflow-signature 1\nkey \nsignature ")
	f.Fuzz(func(t *testing.T, text string) {
		key, _ := signed.with(files{bundle.SignatureFile: text}).inMemory().Verify()
		if key != nil && key.Equal(signingKey.Public()) && text != signed[bundle.SignatureFile] {
			t.Errorf("%q passes for the signature", text)
		}
	})
}

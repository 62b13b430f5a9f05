package bundle

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// SignatureFile is the name of the signature, at the top of a bundle.
const SignatureFile = "plugin.sig"

// A signature file is a statement, then a line with the Ed25519 signature of the
// statement's bytes:
//
//	deerflow-signature 1
//	key ed25519:BASE64
//	SHA256  PATH          for every other file, sorted by path
//	signature BASE64
//
// Verification does not trust the statement's list of files. It builds the statement
// again from the files at hand, and the two must be identical.
const (
	signatureFormat = "deerflow-signature "
	signatureHead   = signatureFormat + "1\nkey "
	signatureTail   = "signature "
	keyPrefix       = "ed25519:"
)

// FormatKey gives a public key as it is written in a signature and in config.yaml.
func FormatKey(key ed25519.PublicKey) string {
	return keyPrefix + base64.StdEncoding.EncodeToString(key)
}

// ParseKey reads what FormatKey wrote.
func ParseKey(text string) (ed25519.PublicKey, error) {
	encoded, prefixed := strings.CutPrefix(text, keyPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("a public key is ed25519: and 44 more characters, as `deerflow plugin keygen` prints it")
	}
	return key, nil
}

// Signed reports whether the bundle has a signature, good or bad. Only
// [Files.Verify] says which.
func (b *Bundle) Signed() bool {
	files, err := b.files()
	if err != nil {
		return false
	}
	defer files.close()
	top, _ := files.list(".")
	return slices.ContainsFunc(top, func(e fs.DirEntry) bool { return e.Name() == SignatureFile })
}

// Sign adds a signature of all the other files, in place of any that they had.
func (f Files) Sign(key ed25519.PrivateKey) error {
	statement, err := f.statement(key.Public().(ed25519.PublicKey))
	if err == nil {
		f[SignatureFile] = signed(statement, ed25519.Sign(key, statement))
	}
	return err
}

// Verify gives the key that signed exactly these files, or nil if they have no
// signature. Whether that key is to be trusted is for the caller to say.
func (f Files) Verify() (ed25519.PublicKey, error) {
	text, present := f[SignatureFile]
	if !present {
		return nil, nil
	}
	key, claimed, err := readSignature(text)
	if err != nil {
		return nil, problem(RuleSignature, inFile(SignatureFile), "%v", err)
	}
	actual, err := f.statement(key)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(actual, claimed) {
		name, how := f.difference(string(claimed))
		return nil, problem(RuleSignature, inFile(name), "it was %s after the bundle was signed; get the bundle again or, if it is yours, sign it again", how)
	}
	return key, nil
}

func (f Files) statement(key ed25519.PublicKey) ([]byte, error) {
	text := []byte(signatureHead + FormatKey(key) + "\n")
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if strings.ContainsFunc(name, unicode.IsControl) { // it could pass for two lines
			return nil, problem(RuleSignature, outside(fmt.Sprintf("%.200q", name)), "a signed file's name can't have a control character; rename it")
		}
		if name != SignatureFile {
			text = fmt.Appendf(text, "%x  %s\n", sha256.Sum256(f[name]), name)
		}
	}
	return text, nil
}

func signed(statement, signature []byte) []byte {
	return slices.Concat(statement, []byte(signatureTail+base64.StdEncoding.EncodeToString(signature)+"\n"))
}

// readSignature gives a statement, and the key that it names and is signed with.
func readSignature(text []byte) (key ed25519.PublicKey, statement []byte, err error) {
	rest, known := bytes.CutPrefix(text, []byte(signatureHead))
	switch {
	case bytes.Contains(text, []byte("\r\n")) || bytes.HasPrefix(text, []byte("\ufeff")):
		return nil, nil, errors.New("it has gained CRLF line ends or a byte order mark, as from Git or an editor; use the zip that was signed")
	case !known && bytes.HasPrefix(text, []byte(signatureFormat)):
		return nil, nil, errors.New("it is not in format 1, the only one that this deerflow reads; upgrade deerflow")
	}
	keyText, _, _ := bytes.Cut(rest, []byte("\n"))
	key, err = ParseKey(string(keyText))
	statement = text[:bytes.LastIndex(text, []byte("\n"+signatureTail))+1]
	signature, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(text[len(statement):]), signatureTail))
	if !known || err != nil || !bytes.Equal(text, signed(statement, signature)) || !ed25519.Verify(key, statement, signature) {
		return nil, nil, errors.New("it is damaged, or was not made with the key that it names; get the bundle again or, if it is yours, sign it again")
	}
	return key, statement, nil
}

// difference names a file that is not as a statement lists it.
func (f Files) difference(statement string) (name, how string) {
	listed := map[string]string{}
	for line := range strings.SplitSeq(statement, "\n") {
		if sum, name, isFile := strings.Cut(line, "  "); isFile {
			listed[name] = sum
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		switch sum, isListed := listed[name]; {
		case name == SignatureFile:
		case !isListed:
			return name, "added"
		case sum != fmt.Sprintf("%x", sha256.Sum256(f[name])):
			return name, "changed"
		}
		delete(listed, name)
	}
	if len(listed) > 0 {
		return slices.Sorted(maps.Keys(listed))[0], "removed"
	}
	return SignatureFile, "changed"
}

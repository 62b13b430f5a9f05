package vault

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

const (
	// FileName is the file in the data folder that has the operator's keys, one to a line.
	FileName = "vault.key"
	// Variable names the environment variable that has them instead, with commas between.
	Variable = "DEERFLOW_VAULT_KEY"

	minKeyLength = 32
)

// An operatorKey encrypts the data keys. Of several, the first does, and the others are only tried.
type operatorKey []byte

// fingerprint tells keys apart, and reveals nothing of a random one.
func (k operatorKey) fingerprint() string { return fmt.Sprintf("%x", derive(k, "fingerprint")[:6]) }

func (v *Vault) path() string { return filepath.Join(v.options.DataDir, FileName) }

func (v *Vault) readKeys() ([]operatorKey, error) {
	keys, err := parseKeys(Variable, v.options.Keys)
	if err != nil {
		return nil, err
	}
	text, err := yamlfile.ReadText(v.path())
	if errors.Is(err, fs.ErrNotExist) {
		return keys, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the key of users' secrets: %w", err)
	}
	more, err := parseKeys(v.path(), text)
	if err == nil && len(more) == 0 {
		err = fmt.Errorf("%s is empty; put the key back in it, or delete it to have users enter their secrets again", v.path())
	}
	return append(keys, more...), err
}

func parseKeys(source, text string) (keys []operatorKey, err error) {
	for _, key := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if len(key) < minKeyLength {
			return nil, fmt.Errorf("%s: a key has at least %d characters and no spaces; make one with `openssl rand -base64 32`", source, minKeyLength)
		}
		keys = append(keys, operatorKey(key))
	}
	return keys, nil
}

// CopyKeys adds the keys of one data folder, if it has any, to those of another.
func CopyKeys(fromDir, toDir string) error {
	text, err := yamlfile.ReadText(filepath.Join(fromDir, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	to, err := os.OpenFile(filepath.Join(toDir, FileName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if info, err := to.Stat(); err == nil && info.Size() > 0 {
		text = "\n" + text
	}
	_, err = to.WriteString(text)
	return errors.Join(err, to.Sync(), to.Close())
}

// makeKeyFile leaves a file that exists as it is, so gateways that share the folder agree on one.
// The key is on disk before anything is sealed with it.
func (v *Vault) makeKeyFile() error {
	draft, err := os.CreateTemp(v.options.DataDir, FileName+".new-*") // which only its owner can read
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(base64.RawURLEncoding.EncodeToString(random(32)) + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), v.path()); err != nil {
		if _, absent := os.Lstat(v.path()); absent == nil {
			return nil
		}
		// Some volumes have no hard links.
		if err := os.Rename(draft.Name(), v.path()); err != nil {
			return err
		}
	}
	if folder, err := os.Open(v.options.DataDir); err == nil {
		_ = folder.Sync() // Windows can't, and need not.
		folder.Close()
	}
	v.options.Logger.Info("made the key of users' secrets; keep a copy, since backups leave it out", "file", v.path())
	return nil
}

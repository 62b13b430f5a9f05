// Package vault encrypts what users entrust to the server, under a key that is not in the database.
//
// The operator's key encrypts only a ring of data keys, which the database holds. So changing it
// rewrites one record. No data key is ever dropped: what a missing key sealed opens again when that key returns.
package vault

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

var (
	// ErrKeyMissing means that a value was sealed under a key that this server was not given.
	ErrKeyMissing = errors.New("it was encrypted with a key that this server does not have")
	// ErrDamaged means that a value was changed, or sealed for another place.
	ErrDamaged = errors.New("it is damaged, or was encrypted for another place")
)

// loadTimeout bounds the first use of the keys by a caller that has no context.
const loadTimeout = 30 * time.Second

// Options say where the operator's keys are.
type Options struct {
	// DataDir holds FileName, which is made at first need if there is no key.
	DataDir string
	// Keys is the value of Variable. Its keys come before the file's.
	Keys   string
	Logger *slog.Logger
}

// Vault is safe for concurrent use.
type Vault struct {
	store   *store.Store
	options Options

	loading sync.Mutex
	ring    atomic.Pointer[ring] // nil until there is a key
	missed  sync.Once
}

// Open reads the keys that there are, and makes none. It fails if a gateway that is running has another key.
func Open(ctx context.Context, s *store.Store, options Options) (*Vault, error) {
	v := &Vault{store: s, options: options}
	s.Answer(keyQuestion, v.answerPeer)
	if err := v.start(ctx); err != nil {
		return nil, err
	}
	return v, nil
}

// Derive gives 32-byte keys for one purpose. The first is the one to use: it is the same on every gateway, and
// outlasts a change of the operator's key. Any other may have been in use while an older key was missing.
func (v *Vault) Derive(purpose string) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	r, err := v.ready(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([][]byte, len(r.keys))
	for i, key := range r.keys {
		keys[i] = derive(key.secret, "purpose/"+purpose)
	}
	return keys, nil
}

// Seal encrypts a value so that it opens only for the same place, such as a user, a plugin and a name.
func (v *Vault) Seal(ctx context.Context, value []byte, place ...string) ([]byte, error) {
	r, err := v.ready(ctx)
	if err != nil {
		return nil, err
	}
	newest := r.keys[len(r.keys)-1]
	return append(bytes.Clone(newest.id), seal(newest.secret, value, place...)...), nil
}

// Unseal undoes Seal.
func (v *Vault) Unseal(ctx context.Context, sealed []byte, place ...string) ([]byte, error) {
	if len(sealed) < idSize {
		return nil, ErrDamaged
	}
	id := sealed[:idSize]
	key := v.ring.Load().find(id)
	if key == nil { // Another gateway may have added it, or the operator put the file back.
		r, err := v.load(ctx, false)
		if err != nil {
			return nil, err
		}
		key = r.find(id)
	}
	if key == nil {
		v.missed.Do(v.reportMissing)
		return nil, ErrKeyMissing
	}
	return unseal(key, sealed[idSize:], place...)
}

func (v *Vault) ready(ctx context.Context) (*ring, error) {
	if r := v.ring.Load(); r != nil && len(r.keys) > 0 {
		return r, nil
	}
	return v.load(ctx, true)
}

func derive(secret []byte, label string) []byte {
	key, _ := hkdf.Key(sha256.New, secret, nil, "deerflow/"+label, 32) // Only a longer key can fail.
	return key
}

// newCipher has nonces that are long enough to be drawn at random without limit.
func newCipher(secret []byte) cipher.AEAD {
	aead, _ := chacha20poly1305.NewX(derive(secret, "seal")) // The key has the right size.
	return aead
}

func seal(secret, value []byte, place ...string) []byte {
	nonce := random(chacha20poly1305.NonceSizeX)
	bound, _ := json.Marshal(place) // Strings always encode.
	return newCipher(secret).Seal(nonce, nonce, value, bound)
}

func unseal(secret, sealed []byte, place ...string) ([]byte, error) {
	const size = chacha20poly1305.NonceSizeX
	if len(sealed) < size {
		return nil, ErrDamaged
	}
	bound, _ := json.Marshal(place) // Strings always encode.
	value, err := newCipher(secret).Open(nil, sealed[:size], sealed[size:], bound)
	if err != nil {
		return nil, ErrDamaged
	}
	return value, nil
}

func random(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // It never fails.
	return b
}

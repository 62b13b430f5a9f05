package vault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	ringPlace = "vault"
	idSize    = 8

	keyQuestion = "vault-key"
	peerTimeout = 5 * time.Second
)

// ErrOtherKey means that the gateways of one deployment do not have the same key.
var ErrOtherKey = errors.New("another gateway has a different key for users' secrets")

// entry is a data key as the database has it.
type entry struct {
	ID     []byte `json:"id"`
	Sealed []byte `json:"sealed"`
}

type dataKey struct{ id, secret []byte }

// ring is the data keys that this server can open, oldest first. It does not change.
type ring struct {
	fingerprint string // of the operator's first key
	keys        []dataKey
}

func (r *ring) find(id []byte) []byte {
	if r == nil {
		return nil
	}
	for _, key := range r.keys {
		if bytes.Equal(key.id, id) {
			return key.secret
		}
	}
	return nil
}

func (v *Vault) start(ctx context.Context) error {
	r, err := v.load(ctx, false)
	if err != nil || r != nil && len(r.keys) > 0 {
		return err
	}
	stored, err := v.store.KeyRing(ctx)
	if err != nil || stored == nil {
		return err
	}
	if r == nil {
		if err := v.checkPeers(ctx, ""); err != nil {
			return err
		}
	}
	v.missed.Do(v.reportMissing)
	return nil
}

func (v *Vault) reportMissing() {
	v.options.Logger.Error("users' secrets were encrypted with a key that this server does not have, as after a restore without it; "+
		"add the old key to the file or the variable and restart, or have users enter their secrets again", "file", v.path(), "variable", Variable)
}

// load reads the operator's keys and the ring. With create, it makes whichever of them is lacking.
// Without, it gives nil if the operator has no key.
func (v *Vault) load(ctx context.Context, create bool) (*ring, error) {
	v.loading.Lock()
	defer v.loading.Unlock()
	keys, err := v.readKeys()
	if err == nil && len(keys) == 0 && create {
		keys, err = v.makeKey(ctx)
	}
	current := v.ring.Load()
	if err != nil || len(keys) == 0 {
		return current, err
	}
	if mine := keys[0].fingerprint(); current == nil {
		if err := v.checkPeers(ctx, mine); err != nil {
			return nil, err
		}
	} else if current.fingerprint != mine && len(current.keys) > 0 {
		return current, nil // A key that is in use changes only at a restart.
	}
	stored, err := v.store.KeyRing(ctx)
	if err != nil {
		return nil, err
	}
	r, changed, err := openRing(stored, keys, create)
	if err == nil && changed != nil {
		err = v.store.UpdateKeyRing(ctx, func(stored []byte) (_ []byte, err error) {
			if r, changed, err = openRing(stored, keys, create); changed == nil {
				return stored, err
			}
			return changed, err
		})
	}
	if err != nil {
		return nil, err
	}
	v.ring.Store(r)
	return r, nil
}

// makeKey makes none if another gateway has one, which a shared folder would show.
func (v *Vault) makeKey(ctx context.Context) ([]operatorKey, error) {
	if refusal := v.checkPeers(ctx, ""); refusal != nil {
		if keys, err := v.readKeys(); err != nil || len(keys) > 0 {
			return keys, err
		}
		return nil, refusal
	}
	if err := v.makeKeyFile(); err != nil {
		return nil, fmt.Errorf("making the key of users' secrets: %w", err)
	}
	return v.readKeys()
}

// openRing opens what it can. It gives a changed record if it moved data keys to the operator's first key, or made one.
func openRing(stored []byte, keys []operatorKey, create bool) (r *ring, changed []byte, err error) {
	var entries []entry
	if stored != nil {
		if err := json.Unmarshal(stored, &entries); err != nil {
			return nil, nil, fmt.Errorf("the record of the keys of users' secrets is damaged: %w", err)
		}
	}
	r = &ring{fingerprint: keys[0].fingerprint()}
	moved := false
	for i, e := range entries {
		for rank, key := range keys {
			secret, err := unseal(key, e.Sealed, ringPlace)
			if err != nil {
				continue
			}
			r.keys = append(r.keys, dataKey{e.ID, secret})
			if rank > 0 {
				entries[i].Sealed, moved = seal(keys[0], secret, ringPlace), true
			}
			break
		}
	}
	if !moved && (len(r.keys) > 0 || !create) {
		return r, nil, nil
	}
	// What is sealed from now on is safe from whoever has the old key and an old backup.
	fresh := dataKey{random(idSize), random(32)}
	r.keys = append(r.keys, fresh)
	changed, err = json.Marshal(append(entries, entry{fresh.id, seal(keys[0], fresh.secret, ringPlace)}))
	return r, changed, err
}

// answerPeer takes no lock, since two gateways may be asking each other.
func (v *Vault) answerPeer(context.Context, []byte) []byte {
	if r := v.ring.Load(); r != nil {
		return []byte(r.fingerprint)
	}
	if keys, _ := v.readKeys(); len(keys) > 0 { // A gateway that can't read its key has none.
		return []byte(keys[0].fingerprint())
	}
	return nil
}

// checkPeers compares this gateway's fingerprint, which is empty if it has no key, with those of the gateways that answer.
func (v *Vault) checkPeers(ctx context.Context, mine string) error {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	for reply, err := range v.store.AskAll(ctx, keyQuestion, nil) {
		if err == nil && string(reply.Body) != mine {
			return fmt.Errorf("%w: give them all the same %s, or the same %s; to change the key, stop them all first", ErrOtherKey, Variable, v.path())
		}
	}
	return nil
}

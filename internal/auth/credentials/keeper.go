// Package credentials keeps what each user gives a plugin or an MCP server to act as them: a value that they
// paste, or the tokens of an account that they connect by OAuth 2. It is stored only sealed.
package credentials

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/singleflight"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

const (
	// MinLength keeps out a value that would be blanked out of ordinary words in every answer.
	MinLength = 4
	// MaxLength is in bytes.
	MaxLength = 8 << 10
)

// ErrValue is a pasted value that can't be a credential.
var ErrValue = fmt.Errorf("a secret is one line of %d to %d characters", MinLength, MaxLength)

// Slot is where one credential is kept.
type Slot struct {
	hostfuncs.Caller
	Name string
}

// Terms are what the configuration says of a slot now.
type Terms struct {
	// Hosts are where the credential may go. It is withheld from any that the user was not shown.
	Hosts []string
	// Binding names the provider and the client. An account that was connected under another is not used.
	Binding string
	// Scopes are those that an account should have been asked for.
	Scopes []string
	// ClientSecret is the operator's, and is not stored.
	ClientSecret string
	// Transport reaches the provider. The default is http.DefaultTransport.
	Transport http.RoundTripper
}

// State is how a slot stands. Each but Set is also the error for using such a slot.
type State string

// The values of State.
const (
	Set       State = "set"
	Missing   State = "missing"
	Reconnect State = "reconnect"
	Locked    State = "locked"
	// Withheld is only an error: the credential is set, but for other hosts.
	Withheld State = "withheld"
)

func (s State) Error() string {
	return map[State]string{
		Missing:   "none has been given",
		Reconnect: "the account must be connected again",
		Locked:    "the server no longer has the key that it was saved with",
		Withheld:  "the user has not allowed it to go to this host",
	}[s]
}

// Status is all that is ever shown of a credential.
type Status struct {
	State State `json:"state"`
	// NewHosts and NewScopes are what the terms have gained since the user agreed to them.
	NewHosts  []string  `json:"new_hosts,omitempty"`
	NewScopes []string  `json:"new_scopes,omitempty"`
	SetAt     time.Time `json:"set_at,omitzero"`
	// Scopes are those that an account was asked for.
	Scopes []string `json:"-"`
	// ID changes whenever the user gives another credential, and not when a token is refreshed.
	ID string `json:"-"`
}

type credential struct {
	ID      string    `json:"id"`
	Value   string    `json:"value"`
	Hosts   []string  `json:"hosts"`
	SetAt   time.Time `json:"set_at"`
	Account *account  `json:"account,omitempty"` // nil for a pasted value
}

// Keeper is safe for concurrent use, also by several gateways.
type Keeper struct {
	store   *store.Store
	vault   *vault.Vault
	logger  *slog.Logger
	changed func(Slot)
	now     func() time.Time

	flights singleflight.Group
	// refreshing is held for reading by each refresh.
	refreshing sync.RWMutex
}

// New returns a keeper that calls changed after it has changed the Status of a slot.
func New(s *store.Store, v *vault.Vault, logger *slog.Logger, changed func(Slot)) *Keeper {
	return &Keeper{store: s, vault: v, logger: logger, changed: changed, now: time.Now}
}

// Wait returns when the refreshes under way have stored their tokens, which may be the only valid ones.
func (k *Keeper) Wait() {
	k.refreshing.Lock()
	defer k.refreshing.Unlock()
}

// Status tells how a slot stands, without asking its provider.
func (k *Keeper) Status(ctx context.Context, slot Slot, terms Terms) (Status, error) {
	c, err := k.credential(ctx, slot)
	if state, ok := errors.AsType[State](err); ok {
		return Status{State: state}, nil
	} else if err != nil {
		return Status{}, err
	}
	status := Status{State: Set, NewHosts: c.newHosts(terms), SetAt: c.SetAt, ID: c.ID}
	if a := c.Account; a != nil {
		if a.Binding != terms.Binding || a.ended(k.now()) {
			return Status{State: Reconnect}, nil
		}
		status.Scopes = a.Provider.Scopes
		status.NewScopes = slices.DeleteFunc(slices.Concat(terms.Scopes, a.Wanted), func(s string) bool { return slices.Contains(status.Scopes, s) })
	}
	return status, nil
}

func (c *credential) newHosts(terms Terms) []string {
	return hostfuncs.UserSecret{Hosts: terms.Hosts}.HostsBeyond(c.Hosts)
}

// Paste stores a value for the given hosts, without the white space around it.
func (k *Keeper) Paste(ctx context.Context, slot Slot, value string, hosts []string) error {
	value = strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if len(value) < MinLength || len(value) > MaxLength || strings.ContainsFunc(value, unicode.IsControl) {
		return ErrValue
	}
	return k.replace(ctx, slot, &credential{Value: value, Hosts: hosts})
}

func (k *Keeper) replace(ctx context.Context, slot Slot, c *credential) error {
	c.ID, c.SetAt = rand.Text(), k.now().UTC()
	return k.change(ctx, slot, func() error { return k.write(ctx, slot, secretItem, c) })
}

// Allow lets the credential that is there go to the given hosts, in place of those that it had.
func (k *Keeper) Allow(ctx context.Context, slot Slot, hosts []string) error {
	return k.change(ctx, slot, func() error {
		c, err := k.credential(ctx, slot)
		if err != nil {
			return err
		}
		c.Hosts = hosts
		return k.write(ctx, slot, secretItem, c)
	})
}

// Want notes that the other side has asked for scopes, so that the next sign-in can too.
func (k *Keeper) Want(ctx context.Context, slot Slot, scopes []string) error {
	const most = 32
	return k.change(ctx, slot, func() error {
		c, err := k.credential(ctx, slot)
		if err != nil || c.Account == nil {
			return err
		}
		wanted := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Account.Wanted, scopes))))
		c.Account.Wanted = wanted[:min(len(wanted), most)]
		return k.write(ctx, slot, secretItem, c)
	})
}

// Remove deletes a credential, if there is one, and any sign-in that is under way for it.
func (k *Keeper) Remove(ctx context.Context, slot Slot) error {
	return k.change(ctx, slot, func() error {
		return errors.Join(k.erase(ctx, slot, secretItem), k.erase(ctx, slot, flowItem))
	})
}

// change keeps a refresh from writing the old account's tokens over what the user has just done.
func (k *Keeper) change(ctx context.Context, slot Slot, do func() error) error {
	unlock, err := k.store.LockPluginItem(ctx, slot.Caller, secretItem+slot.Name)
	if err != nil {
		return err
	}
	defer unlock()
	if err := do(); err != nil {
		return err
	}
	k.changed(slot)
	return nil
}

// A slot has an item of each of these kinds.
const (
	secretItem = "secret/"
	flowItem   = "flow/"
)

func (k *Keeper) credential(ctx context.Context, slot Slot) (*credential, error) {
	c := new(credential)
	return c, k.read(ctx, slot, secretItem, c)
}

func (k *Keeper) read(ctx context.Context, slot Slot, kind string, into any) error {
	sealed, err := k.store.PluginItem(ctx, slot.Caller, kind+slot.Name)
	if err != nil {
		return err
	} else if sealed == nil {
		return Missing
	}
	plain, err := k.vault.Unseal(ctx, sealed, slot.UserID, slot.Namespace, kind+slot.Name)
	if errors.Is(err, vault.ErrKeyMissing) || errors.Is(err, vault.ErrDamaged) {
		return Locked
	} else if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}

func (k *Keeper) write(ctx context.Context, slot Slot, kind string, value any) error {
	plain, err := json.Marshal(value)
	if err != nil {
		return err
	}
	sealed, err := k.vault.Seal(ctx, plain, slot.UserID, slot.Namespace, kind+slot.Name)
	if err != nil {
		return err
	}
	return k.store.UpdatePluginItem(ctx, slot.Caller, kind+slot.Name, func([]byte) ([]byte, error) { return sealed, nil })
}

func (k *Keeper) erase(ctx context.Context, slot Slot, kind string) error {
	return k.store.UpdatePluginItem(ctx, slot.Caller, kind+slot.Name, func([]byte) ([]byte, error) { return nil, nil })
}

package credentials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	// refreshAhead is how long before its end a token is replaced, so that it lasts through a request.
	refreshAhead = time.Minute
	// assumedLifetime is for a provider that gives a refresh token, and does not say when the access token ends.
	assumedLifetime = 15 * time.Minute
	// doubtEvery is the least time between two refreshes that Doubt brings forward.
	doubtEvery = time.Minute
	// refreshTimeout covers the wait for another gateway's refresh, the request, and storing the answer.
	refreshTimeout = 3 * requestTimeout
)

// account is what keeps a connected credential's value fresh.
type account struct {
	Provider     Provider  `json:"provider"`
	Binding      string    `json:"binding"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	RefreshAt    time.Time `json:"refresh_at,omitzero"`
	DoubtedAt    time.Time `json:"doubted_at,omitzero"`
	// Wanted are scopes that the other side has asked for since.
	Wanted []string `json:"wanted,omitempty"`
	// Refused says that the provider will give no more tokens.
	Refused bool `json:"refused,omitempty"`
}

func (a *account) expired(now time.Time) bool { return !a.Expiry.IsZero() && !now.Before(a.Expiry) }

// ended reports whether the user must connect the account again.
func (a *account) ended(now time.Time) bool {
	return a.Refused || a.RefreshToken == "" && a.expired(now)
}

func (c *credential) take(token *oauth2.Token, now time.Time) {
	a := c.Account
	c.Value, a.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, a.RefreshToken)
	a.Expiry, a.RefreshAt = time.Time{}, now.Add(assumedLifetime)
	if !token.Expiry.IsZero() {
		lifetime := time.Until(token.Expiry)
		a.Expiry, a.RefreshAt = now.Add(lifetime), now.Add(lifetime-min(refreshAhead, lifetime/2))
	}
}

// Value gives the credential for terms.Hosts, refreshed if it is due. If there is none, the error is a State.
// rejected, if not empty, is a value that the other side has just turned away.
func (k *Keeper) Value(ctx context.Context, slot Slot, terms Terms, rejected string) (string, error) {
	c, err := k.usable(ctx, slot, terms)
	if err != nil {
		return "", err
	}
	var failure error
	if k.isDue(c, rejected) {
		stale := c.Value
		// The provider may have spent the refresh token, so its answer is stored even if every caller has gone.
		flight := k.flights.DoChan(fmt.Sprintf("%q %q %t", slot, stale, stale == rejected), func() (any, error) {
			return nil, k.refresh(context.WithoutCancel(ctx), slot, terms, rejected)
		})
		select {
		case result := <-flight:
			failure = result.Err
		case <-ctx.Done():
			return "", ctx.Err()
		}
		if c, err = k.usable(ctx, slot, terms); err != nil {
			return "", err
		}
	}
	if c.Account != nil && c.Account.expired(k.now()) || failure != nil && c.Value == rejected {
		return "", cmp.Or[error](failure, Reconnect)
	}
	return c.Value, nil
}

// Doubt makes a token's refresh due now. It is for a refusal that a plugin may have provoked, so unlike Value's
// rejected it never ends an account that has no refresh token, and it can't flood the provider.
func (k *Keeper) Doubt(ctx context.Context, slot Slot, token string) error {
	unlock, err := k.store.LockPluginItem(ctx, slot.Caller, secretItem+slot.Name)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := k.credential(ctx, slot)
	a, now := c.Account, k.now()
	if err != nil || a == nil || a.RefreshToken == "" || c.Value != token || now.Before(a.DoubtedAt.Add(doubtEvery)) {
		return err
	}
	a.RefreshAt, a.DoubtedAt = now, now
	return k.write(ctx, slot, secretItem, c)
}

// Peek is Value for a use that sends it nowhere. It asks no provider, so a token may have expired.
func (k *Keeper) Peek(ctx context.Context, slot Slot, terms Terms) (string, error) {
	c, err := k.usable(ctx, slot, terms)
	if err != nil {
		return "", err
	}
	if a := c.Account; a != nil && a.ended(k.now()) {
		return "", Reconnect
	}
	return c.Value, nil
}

func (k *Keeper) usable(ctx context.Context, slot Slot, terms Terms) (*credential, error) {
	c, err := k.credential(ctx, slot)
	switch {
	case err != nil:
		return nil, err
	case c.Account != nil && c.Account.Binding != terms.Binding:
		return nil, Reconnect
	case len(c.newHosts(terms)) > 0:
		return nil, Withheld
	}
	return c, nil
}

func (k *Keeper) isDue(c *credential, rejected string) bool {
	a := c.Account
	return a != nil && (c.Value == rejected && (!a.Refused || !a.expired(k.now())) || a.RefreshToken != "" && !k.now().Before(a.RefreshAt))
}

// refresh holds the slot's lock, on every gateway, from reading the refresh token to storing the next.
// A provider that sees one used twice may end the whole grant.
func (k *Keeper) refresh(ctx context.Context, slot Slot, terms Terms, rejected string) error {
	k.refreshing.RLock()
	defer k.refreshing.RUnlock()
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	unlock, err := k.store.LockPluginItem(ctx, slot.Caller, secretItem+slot.Name)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := k.usable(ctx, slot, terms)
	if err != nil || !k.isDue(c, rejected) {
		return err
	}
	a, log := c.Account, k.logger.With("user", slot.UserID, "plugin", slot.Namespace, "secret", slot.Name)
	var token *oauth2.Token
	err = &ProviderError{Code: "invalid_token"}
	if a.RefreshToken != "" {
		token, err = a.Provider.request(ctx, terms, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {a.RefreshToken}})
	}
	refusal, _ := errors.AsType[*ProviderError](err)
	switch {
	case err == nil:
		c.take(token, k.now())
		return k.keep(ctx, slot, c)
	case refusal == nil || !refusal.endsGrant(a.Provider):
		log.WarnContext(ctx, "a user's token could not be refreshed", "error", err)
		return err
	}
	log.InfoContext(ctx, "a provider ended a user's connection", "audit", "secret_expired", "error", err)
	a.Refused, a.RefreshToken = true, ""
	if a.Expiry.IsZero() || c.Value == rejected {
		a.Expiry = k.now()
	}
	defer k.changed(slot)
	return k.keep(ctx, slot, c)
}

// Renew is refresh for a token of the deployment's own, which the caller knows how to get. It reads
// what is stored into state, if anything is, calls renew, and stores state again.
func (k *Keeper) Renew(ctx context.Context, slot Slot, state any, renew func(context.Context) error) error {
	k.refreshing.RLock()
	defer k.refreshing.RUnlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	unlock, err := k.store.LockPluginItem(ctx, slot.Caller, secretItem+slot.Name)
	if err != nil {
		return err
	}
	defer unlock()
	if err := k.read(ctx, slot, secretItem, state); err != nil && !errors.Is(err, Missing) && !errors.Is(err, Locked) {
		return err
	}
	if err := renew(ctx); err != nil {
		return err
	}
	return k.write(ctx, slot, secretItem, state)
}

// keep outlasts a short loss of the database, since the tokens can't be asked for again.
func (k *Keeper) keep(ctx context.Context, slot Slot, c *credential) error {
	for {
		err := k.write(ctx, slot, secretItem, c)
		if !errors.Is(err, record.ErrUnavailable) {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return err
		}
		// The lock may have been lost with the connection.
		if now, err := k.credential(ctx, slot); errors.Is(err, Missing) || err == nil && now.ID != c.ID {
			return nil
		}
	}
}

package credentials

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

// flowLifetime is how long a user has at the provider.
const flowLifetime = 15 * time.Minute

var (
	// ErrStale is an answer to no sign-in that this session has under way.
	ErrStale = errors.New("the sign-in has expired, was finished already, or was begun in another session")
	// ErrDeclined means that the user said no at the provider.
	ErrDeclined = errors.New("the user declined")
)

// Browser is the one in which a user connects an account.
type Browser struct {
	// Session is the secret of its session. Only the same session can finish what it began.
	Session string
	// Callback is where the provider sends it back to. Each slot's name has its own, so
	// that one provider can't pass off another's code as an answer to itself.
	Callback string
}

// flow is a sign-in that is under way. It is in the database, so any gateway can finish it.
type flow struct {
	Proof    []byte    `json:"proof"`
	Verifier string    `json:"verifier"`
	Callback string    `json:"callback"`
	Provider Provider  `json:"provider"`
	Binding  string    `json:"binding"`
	Hosts    []string  `json:"hosts"`
	Expiry   time.Time `json:"expiry"`
}

func proof(state, session string) []byte {
	sum := sha256.Sum256([]byte(url.Values{"state": {state}, "session": {session}}.Encode()))
	return sum[:]
}

// Begin gives the address at which the user lets us act for them. It replaces the slot's earlier sign-in.
func (k *Keeper) Begin(ctx context.Context, slot Slot, terms Terms, p Provider, b Browser) (string, error) {
	state := rand.Text()
	f := flow{proof(state, b.Session), oauth2.GenerateVerifier(), b.Callback, p, terms.Binding, terms.Hosts, k.now().Add(flowLifetime)}
	if err := k.write(ctx, slot, flowItem, f); err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(f.Verifier)}
	if p.Resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", p.Resource))
	}
	config := oauth2.Config{ClientID: p.ClientID, Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizeURL}, RedirectURL: b.Callback, Scopes: p.Scopes}
	return config.AuthCodeURL(state, options...), nil
}

// Finish takes the query with which the provider sent the browser back, and stores the account.
func (k *Keeper) Finish(ctx context.Context, slot Slot, terms Terms, session string, answer url.Values) error {
	f, err := k.takeFlow(ctx, slot, proof(answer.Get("state"), session))
	if err != nil {
		return err
	}
	p := f.Provider
	switch issuer := answer.Get("iss"); {
	case f.Binding != terms.Binding || k.now().After(f.Expiry):
		return ErrStale
	case p.Issuer != "" && issuer != p.Issuer && (issuer != "" || p.NamesIssuer):
		return &ProviderError{Code: "another_issuer"}
	case answer.Get("error") == "access_denied":
		return ErrDeclined
	case answer.Has("error") || answer.Get("code") == "":
		return Refusal(http.StatusBadRequest, answer.Get("error"))
	}
	// The code works once, so a browser that gives up waiting does not stop this.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	token, err := p.exchange(ctx, terms, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "redirect_uri": {f.Callback}, "code_verifier": {f.Verifier},
	})
	if err != nil {
		return err
	}
	c := &credential{Hosts: f.Hosts, Account: &account{Provider: p, Binding: f.Binding}}
	c.take(token, k.now())
	return k.replace(ctx, slot, c)
}

// takeFlow gives a flow to one caller only. A wrong proof leaves it, so a forged link can't spoil a sign-in.
func (k *Keeper) takeFlow(ctx context.Context, slot Slot, proof []byte) (f flow, err error) {
	unlock, err := k.store.LockPluginItem(ctx, slot.Caller, flowItem+slot.Name)
	if err != nil {
		return f, err
	}
	defer unlock()
	err = k.read(ctx, slot, flowItem, &f)
	if _, absent := errors.AsType[State](err); absent || err == nil && subtle.ConstantTimeCompare(f.Proof, proof) != 1 {
		return f, ErrStale
	} else if err != nil {
		return f, err
	}
	return f, k.erase(ctx, slot, flowItem)
}

package mcpclient

import (
	"context"
	"errors"
	"net/url"

	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
)

// AccountsNamespace, with a server's AccountKey, is where its users' tokens are stored. No plugin can have such a namespace.
const AccountsNamespace = "@mcp:"

// ErrNoSignIn is a server that is not switched on, or to which users don't sign in.
var ErrNoSignIn = errors.New("users do not sign in to an MCP server of that name")

// DiscoveryError says why a server's sign-in can't be begun. Its text is for the operator.
type DiscoveryError struct{ Reason string }

func (e *DiscoveryError) Error() string { return e.Reason }

// Account is a user's standing with a server to which each user signs in.
type Account struct {
	Name string `json:"name"`
	// Host is the server's. The rest of its URL may be secret.
	Host string `json:"host"`
	credentials.Status
}

// UseAccounts has the pool keep tokens with a keeper, and call onWantsUsers when it finds that a server wants
// each user to sign in. It is called before any connection is made. A pool without it serves no user.
func (p *Pool) UseAccounts(keeper *credentials.Keeper, onWantsUsers func()) {
	p.accounts, p.onWantsUsers = keeper, onWantsUsers
}

// Accounts lists, by name, the servers that want a user to sign in or to which they have. It waits for no server.
func (p *Pool) Accounts(ctx context.Context, userID string) ([]Account, error) {
	servers, err := p.sorted()
	accounts := []Account{}
	for _, s := range servers {
		if !s.takesUsers() {
			continue
		}
		status, err := p.accounts.Status(ctx, s.slot(userID), s.terms())
		if err != nil {
			return nil, err
		}
		if status.State != credentials.Missing || s.wantsUsers() {
			accounts = append(accounts, Account{s.config.Name, reachOf(s.config).written[0].Host, status})
		}
	}
	return accounts, err
}

// SignIn is one user's account with one server.
type SignIn struct {
	server *server
	userID string
}

// SignIn finds a server to which users may sign in.
func (p *Pool) SignIn(name, userID string) (SignIn, error) {
	if err := p.Sync(); err != nil {
		return SignIn{}, err
	}
	s := p.server(name)
	if s == nil || !s.takesUsers() {
		return SignIn{}, ErrNoSignIn
	}
	return SignIn{s, userID}, nil
}

// Begin finds the server's provider, and gives the address there for the user to visit.
func (in SignIn) Begin(ctx context.Context, b credentials.Browser) (string, error) {
	s, accounts := in.server, in.server.pool.accounts
	if err := s.awaitStart(ctx); err != nil {
		return "", err
	}
	status, err := accounts.Status(ctx, s.slot(in.userID), s.terms())
	if err != nil {
		return "", err
	}
	var c challenge
	if latest := s.auth.challenge.Load(); latest != nil {
		c = *latest
	}
	var provider credentials.Provider
	d, err := discover(ctx, s.config, c)
	if err == nil {
		provider = d.provider(s.config.OAuth, c, append(status.Scopes, status.NewScopes...))
		if provider.ClientID == "" {
			err = s.register(ctx, d, &provider, b.Callback)
		}
	}
	if err != nil {
		return "", &DiscoveryError{s.redact(err.Error())}
	}
	return accounts.Begin(ctx, s.slot(in.userID), s.terms(), provider, b)
}

// Finish takes the provider's answer.
func (in SignIn) Finish(ctx context.Context, session string, answer url.Values) error {
	s := in.server
	return s.pool.accounts.Finish(ctx, s.slot(in.userID), s.terms(), session, answer)
}

// Remove deletes the user's tokens. Their connection on another gateway ends at its next request.
func (in SignIn) Remove(ctx context.Context) error {
	s := in.server
	if err := s.pool.accounts.Remove(ctx, s.slot(in.userID)); err != nil {
		return err
	}
	_, err := s.ofUser(ctx, in.userID)
	return err
}

package mcpclient

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

// errSignIn means that a server did not take a request, for want of a user's account or of a scope.
var errSignIn = errors.New("each user signs in to it")

// serverAuth is how a server's requests are authorized.
type serverAuth struct {
	// userID is whose token the requests have. It is empty for the connection that all users share.
	userID string
	// turnedAway says that the last request failed with errSignIn.
	turnedAway atomic.Bool
	// token is the last that was sent, for redact.
	token atomic.Pointer[string]

	// The rest belongs to the shared connection.
	challenge    atomic.Pointer[challenge] // set once the server has asked for a sign-in that we can do
	registration atomic.Pointer[registration]
	shared       sharedToken

	mu    sync.Mutex
	users map[string]*userServer
}

// takesUsers reports whether nothing in a server's entry stands in the way of each user signing in.
func (s *server) takesUsers() bool {
	c := s.config
	if c.Type == "stdio" || c.Fault != "" || c.OAuth.Off() || c.OAuth.Shared() {
		return false
	}
	for name := range c.Headers {
		if strings.EqualFold(name, "Authorization") && c.OAuth == nil {
			return false
		}
	}
	return true
}

// wantsUsers reports whether the server, or its entry, has asked that each user sign in.
func (s *server) wantsUsers() bool {
	return s.takesUsers() && (s.config.OAuth != nil || s.auth.challenge.Load() != nil)
}

func (s *server) slot(userID string) credentials.Slot {
	slot := credentials.Slot{Name: "account"}
	slot.Namespace, slot.UserID = AccountsNamespace+s.config.AccountKey, userID
	return slot
}

func (s *server) terms() credentials.Terms {
	terms := credentials.Terms{Binding: s.config.URL, Transport: reachOf(s.config)}
	if o := s.config.OAuth; o != nil && o.ClientID+o.Issuer != "" {
		terms.Binding, terms.ClientSecret = terms.Binding+" "+o.ClientID+" "+o.Issuer, o.ClientSecret
	}
	return terms
}

// authorization gives the value of that header, or "" if it has none from OAuth. rejected is one that was just refused.
func (s *server) authorization(ctx context.Context, rejected string) (string, error) {
	if s.config.OAuth.Shared() {
		return s.sharedAuthorization(ctx, rejected)
	} else if s.auth.userID == "" {
		return "", nil
	}
	token, err := s.pool.accounts.Value(ctx, s.slot(s.auth.userID), s.terms(), strings.TrimPrefix(rejected, "Bearer "))
	if _, absent := errors.AsType[credentials.State](err); absent {
		return "", errSignIn
	}
	return "Bearer " + token, err
}

// authorizing is the transport under originOnly, so a token goes only to the server's own origin.
type authorizing struct{ *server }

func (a authorizing) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := a.send(req)
	// A server may refuse the stream that the SDK opens for notifications, and still take calls.
	if err == nil && (req.Method == http.MethodPost || a.config.Type == "sse") && a.asksForUser(req.Context(), resp) {
		resp.Body.Close()
		resp, err = nil, errSignIn
	}
	a.auth.turnedAway.Store(errors.Is(err, errSignIn))
	return resp, err
}

// send tries once more with a new token, since a server that answers 401 has done nothing.
func (a authorizing) send(req *http.Request) (*http.Response, error) {
	for rejected := ""; ; {
		value, err := a.authorization(req.Context(), rejected)
		if err != nil {
			if req.Body != nil {
				req.Body.Close()
			}
			return nil, err
		}
		if value == "" {
			return http.DefaultTransport.RoundTrip(req)
		}
		_, token, _ := strings.Cut(value, " ")
		a.auth.token.Store(&token)
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", value)
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusUnauthorized || rejected != "" || req.Body != nil && req.GetBody == nil {
			return resp, err
		}
		resp.Body.Close()
		rejected = value
		if req.Body != nil {
			req = req.Clone(req.Context())
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// asksForUser reports whether an answer is one that signing in would mend, and notes what it asks for.
func (s *server) asksForUser(ctx context.Context, resp *http.Response) bool {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden || !s.takesUsers() {
		return false
	}
	c := challengeOf(resp)
	switch {
	case resp.StatusCode == http.StatusForbidden:
		scopes := strings.Fields(c["scope"])
		return s.auth.userID != "" && c["error"] == "insufficient_scope" && s.pool.accounts.Want(ctx, s.slot(s.auth.userID), scopes) == nil
	case s.auth.userID != "":
		return true
	case c["resource_metadata"] == "" && !s.wantsUsers(): // It may want only a key in the headers.
		if _, err := discover(ctx, s.config, c); err != nil {
			return false
		}
	}
	if s.auth.challenge.Swap(&c) == nil && s.pool.onWantsUsers != nil {
		s.pool.onWantsUsers()
	}
	return true
}

// redactToken masks the token that was last sent.
func (s *server) redactToken(text string) string {
	if token := s.auth.token.Load(); token != nil && *token != "" {
		return strings.ReplaceAll(text, *token, extensions.Mask)
	}
	return text
}

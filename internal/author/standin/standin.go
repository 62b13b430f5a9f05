// Package standin takes the place of a server in an author's tests: its clock and scheduler, its
// users' secrets and conversations, its model, and its side of a webhook. `deerflow plugin test`
// and pdktest both use it, under the real host functions.
//
// A new plugin's folder gets a copy of this package, so it imports no module that hostfuncs and bundle don't.
package standin

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Server is the server of one test. The zero value has the real time, and nothing else.
// It is safe for concurrent use.
type Server struct {
	mu    sync.Mutex
	start time.Time     // if set, the clock stands still
	moved time.Duration // how far the test has moved the clock
	model Model
	users []*user // in the order in which they were met
	runs  []Run
}

type user struct {
	id      string
	secrets map[string]string
	threads []*conversation     // the most recently changed first
	nonces  map[string][]string // by webhook
	tokens  map[string]int64    // by day
}

// Reset forgets everything. Unless now is zero, the clock then shows that until [Server.Wait] moves it.
func (s *Server) Reset(now time.Time, model Model) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.start, s.moved, s.model, s.users, s.runs = now, 0, model, nil, nil
}

// Services are for the plugin's host.
func (s *Server) Services() hostfuncs.Services {
	return hostfuncs.Services{Now: s.Now, UserSecret: s.userSecret, WebhookURL: s.webhookURL, Model: s.askModel, Threads: threads{s}}
}

// Plugin is what the server knows of the plugin under test.
type Plugin struct {
	*bundle.Contribution
	Grant   hostfuncs.Grant
	Records func(userID string) hostfuncs.Records
	// RunDue makes one attempt at a user's record, as Registry.RunDue does.
	RunDue func(ctx context.Context, userID, key string) error
}

// with runs work on a user, with the server locked.
func (s *Server) with(userID string, work func(*user)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.users, func(u *user) bool { return u.id == userID })
	if i < 0 {
		i = len(s.users)
		s.users = append(s.users, &user{id: userID, secrets: map[string]string{}, nonces: map[string][]string{}, tokens: map[string]int64{}})
	}
	work(s.users[i])
}

// Meet makes a user known, so that their jobs are run.
func (s *Server) Meet(userID string) { s.with(userID, func(*user) {}) }

// SetSecret is a user entering a secret on the plugin's card, or removing it if value is "".
func (s *Server) SetSecret(p Plugin, userID, name, value string) error {
	if _, asked := p.Permissions.UserSecrets[name]; !asked {
		return fmt.Errorf("the plugin's permissions have no user secret called %q", name)
	}
	s.with(userID, func(u *user) { u.secrets[name] = value })
	return nil
}

func (s *Server) userSecret(_ context.Context, c hostfuncs.Caller, name string, _ hostfuncs.UserSecret) (value string, err error) {
	s.with(c.UserID, func(u *user) { value = u.secrets[name] })
	if value == "" {
		return "", hostfuncs.Errorf(hostfuncs.ErrNotFound, "the user has not given the secret %s; they can add it on the plugin's card", name)
	}
	return value, nil
}

// webhookURL numbers a user's URLs, so that a test can spell one out.
func (s *Server) webhookURL(_ context.Context, c hostfuncs.Caller, handler, nonce string) (string, error) {
	var number int
	s.with(c.UserID, func(u *user) {
		if !slices.Contains(u.nonces[handler], nonce) {
			u.nonces[handler] = append(u.nonces[handler], nonce)
		}
		number = slices.Index(u.nonces[handler], nonce) + 1
	})
	return fmt.Sprintf("https://deerflow.test/api/webhooks/%s/%s/%s-%d", c.Namespace, handler, url.PathEscape(c.UserID), number), nil
}

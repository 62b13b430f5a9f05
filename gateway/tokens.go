package gateway

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	maxTokens    = 100
	maxTokenName = 100
)

type tokenView struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Plugins   []string  `json:"plugins,omitempty"`
	Secret    string    `json:"token,omitempty"`
}

func viewToken(t record.Token) tokenView {
	return tokenView{ID: t.ID, Name: t.Name, CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt, Plugins: t.Plugins}
}

func (s *Server) listTokens(c *call) error {
	own, err := s.app.Accounts.TokensOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	return c.ok(each(own, viewToken))
}

func (s *Server) createToken(c *call) error {
	var body struct {
		Name    string   `json:"name"`
		Plugins []string `json:"plugins"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if utf8.RuneCountInString(body.Name) > maxTokenName {
		return invalid("A token's name has at most %d characters.", maxTokenName).as("name_too_long", "max", maxTokenName)
	}
	if err := s.checkTokenPlugins(body.Plugins); err != nil {
		return err
	}
	own, err := s.app.Accounts.TokensOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	if len(own) >= maxTokens {
		return refuse(http.StatusConflict, "You have %d tokens; revoke one first.", len(own)).as("too_many_tokens", "count", len(own))
	}
	secret, token, err := s.app.Accounts.CreateToken(c.ctx, 0, c.user.Email, body.Name, body.Plugins...)
	if err != nil {
		return err
	}
	view := viewToken(token)
	view.Secret = secret
	return c.reply(http.StatusCreated, view)
}

// checkTokenPlugins refuses an empty list, which must not pass for no limit, and a name that would allow nothing.
func (s *Server) checkTokenPlugins(plugins []string) error {
	if plugins != nil && len(plugins) == 0 {
		return invalid("plugins must name at least one; leave it out for a token with no limit.").as("no_plugin_chosen")
	}
	for _, name := range plugins {
		namespace, action, one := strings.Cut(name, "/")
		p, ok := s.app.Registry.Plugin(namespace)
		if !ok || one && !slices.ContainsFunc(p.Contribution().HandlersOf(bundle.Action), func(h bundle.Handler) bool { return h.Name == action }) {
			return invalid("plugins: %.100q is no installed plugin's namespace, nor NAMESPACE/ACTION.", name).as("plugin_missing")
		}
	}
	return nil
}

func (s *Server) revokeToken(c *call) error {
	own, err := s.app.Accounts.TokensOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(own, func(t record.Token) bool { return t.ID == c.param("token_id") })
	if i < 0 {
		return missing(record.ErrNotFound, "Token")
	}
	if err := s.app.Accounts.Revoke(c.ctx, own[i]); err != nil {
		return err
	}
	return c.ok(object{"message": "Token revoked."})
}

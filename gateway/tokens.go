package gateway

import (
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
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
	Secret    string    `json:"token,omitempty"`
}

func viewToken(t record.Token) tokenView {
	return tokenView{ID: t.ID, Name: t.Name, CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt}
}

func (s *Server) listTokens(c *call) error {
	own, err := s.app.Accounts.TokensOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	return c.ok(each(own, viewToken))
}

func (s *Server) createToken(c *call) error {
	// Otherwise whoever had a leaked token could outlast its revocation.
	if _, fromCookie := credential(c.Request); !fromCookie {
		return refuse(http.StatusForbidden, "A token cannot make tokens; sign in with a browser.")
	}
	var body struct {
		Name string `json:"name"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if utf8.RuneCountInString(body.Name) > maxTokenName {
		return invalid("A token's name has at most %d characters.", maxTokenName)
	}
	own, err := s.app.Accounts.TokensOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	if len(own) >= maxTokens {
		return refuse(http.StatusConflict, "You have %d tokens; revoke one first.", len(own))
	}
	secret, token, err := s.app.Accounts.CreateToken(c.ctx, c.user.Email, body.Name)
	if err != nil {
		return err
	}
	view := viewToken(token)
	view.Secret = secret
	return c.reply(http.StatusCreated, view)
}

func (s *Server) revokeToken(c *call) error {
	own, err := s.app.Accounts.TokensOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(own, func(t record.Token) bool { return t.ID == c.param("token_id") })
	if i < 0 {
		return refuse(http.StatusNotFound, "Token not found.")
	}
	if err := s.app.Accounts.Revoke(c.ctx, own[i]); err != nil {
		return err
	}
	return c.ok(object{"message": "Token revoked."})
}

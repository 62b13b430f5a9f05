package gateway

import (
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// signIn gives c.user a session, and replies.
func (s *Server) signIn(c *call, method string, status int, body any) error {
	if err := s.startSession(c, method, c.Request.Header.Get(accountHeader) != ""); err != nil {
		return err
	}
	return c.reply(status, body)
}

// startSession ends the session that the browser had, which nobody could otherwise sign out of.
func (s *Server) startSession(c *call, method string, inWorkspace bool) error {
	session, err := s.app.Accounts.StartSession(c.ctx, c.user, auth.Browser{Address: c.visit.Client, UserAgent: c.Request.UserAgent()})
	if errors.Is(err, auth.ErrCredentials) {
		return errWrongLogin
	} else if err != nil {
		return err
	}
	suffix := s.suffixInUse(c)
	if inWorkspace {
		suffix = s.siteSuffix(c)
	}
	if err := s.endSessions(c, suffix); err != nil {
		return err
	}
	s.audit(c, "login", "a user signed in", "by", method, "admin", c.user.Admin)
	setCookies(c, suffix, session, rand.Text(), s.sessionSeconds())
	return nil
}

// endSessions ends the sessions in the request's cookies. The caller sets or clears the cookies that have
// the given suffix. The others are cleared only if they were ours, since another server may have set them.
func (s *Server) endSessions(c *call, replaced string) error {
	for _, suffix := range []string{"", s.siteSuffix(c)} {
		secret := cookie(c.Request, sessionCookie+suffix)
		if secret == "" {
			continue
		}
		left, err := s.app.Accounts.EndSession(c.ctx, secret)
		if err != nil {
			return err
		}
		if left.ID == "" {
			continue
		}
		theirs := *c
		theirs.user = left
		s.audit(&theirs, "logout", "a user signed out")
		if suffix != replaced {
			setCookies(c, suffix, "", "", -1)
		}
	}
	return nil
}

func (s *Server) logout(c *call) error {
	suffix := s.suffixInUse(c)
	if u, err := s.app.Accounts.Authenticate(c.ctx, cookie(c.Request, sessionCookie+suffix)); err == nil {
		if err := checkWindow(c.Request, u); err != nil {
			return err
		}
	}
	if err := s.endSessions(c, suffix); err != nil {
		return err
	}
	// The plain cookies that a window of the workspace could not use may be another server's.
	if suffix != "" || c.Request.Header.Get(accountHeader) == "" {
		setCookies(c, suffix, "", "", -1)
	}
	return c.ok(object{"message": "Signed out."})
}

func (s *Server) sessionSeconds() int { return int(s.app.Accounts.SessionLifetime().Seconds()) }

// inBrowser keeps a route from bearer tokens. Otherwise whoever had a leaked one could outlast its revocation.
func inBrowser(h handler) handler {
	return func(c *call) error {
		if !c.token.Session {
			return refuse(http.StatusForbidden, "A token cannot make tokens or links, or change passwords, sessions or roles; sign in with a browser.").as("session_required")
		}
		return h(c)
	}
}

func (s *Server) listSessions(c *call) error {
	own, err := s.app.Accounts.SessionsOf(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	return c.ok(each(own, func(t record.Token) object {
		return object{
			"id": t.ID, "created_at": t.CreatedAt, "expires_at": t.ExpiresAt,
			"address": t.Address, "user_agent": t.UserAgent, "current": t.Hash == c.token.Hash,
		}
	}))
}

func (s *Server) endSession(c *call) error {
	ended, err := s.app.Accounts.EndSessions(c.ctx, c.user, func(t record.Token) bool { return t.ID == c.param("session_id") })
	if err != nil {
		return err
	} else if ended == 0 {
		return missing(record.ErrNotFound, "Session")
	}
	return c.ok(object{"message": "Session ended."})
}

func (s *Server) endOtherSessions(c *call) error {
	if _, err := s.app.Accounts.EndSessions(c.ctx, c.user, func(t record.Token) bool { return t.Hash != c.token.Hash }); err != nil {
		return err
	}
	return c.ok(object{"message": "Other sessions ended."})
}

func (s *Server) changePassword(c *call) error {
	var body struct {
		Current string `json:"current_password"`
		New     string `json:"new_password"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	err := s.app.Accounts.ChangePassword(c.ctx, c.user, c.token, body.Current, body.New, c.visit.Client)
	if errors.Is(err, auth.ErrCredentials) { // It is no 401, since the session stands.
		return refuse(http.StatusForbidden, "The current password is incorrect.").as("wrong_password")
	} else if err != nil {
		return err
	}
	return c.ok(object{"message": "Password changed."})
}

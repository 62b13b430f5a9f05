package gateway

import (
	"errors"
	"net/http"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

var errWrongLogin = refuse(http.StatusUnauthorized, "Incorrect email or password.").as("invalid_credentials")

type newAccount struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

func (s *Server) setupStatus(c *call) error {
	needed, err := s.app.Accounts.NeedsSetup(c.ctx)
	if err != nil {
		return err
	}
	status := object{"needs_setup": needed, "registration_enabled": s.app.Accounts.RegistrationOpen()}
	if s.sso != nil {
		status["sso"] = object{"name": s.sso.Name()}
	}
	return c.ok(status)
}

func (s *Server) initialize(c *call) (err error) {
	var body struct {
		newAccount
		SetupToken string `json:"setup_token"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if c.user, err = s.app.Accounts.Setup(c.ctx, body.SetupToken, body.Email, body.Password); err != nil {
		return setupError(err)
	}
	return s.signIn(c, "setup link", http.StatusCreated, account(c))
}

func setupError(err error) error {
	if errors.Is(err, auth.ErrCredentials) {
		return refuse(http.StatusForbidden, "The setup_token is missing or out of date. Use the link that the server printed when it last started.").as("setup_link_invalid")
	}
	return err
}

func (s *Server) register(c *call) (err error) {
	var body newAccount
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if c.user, err = s.app.Accounts.Register(c.ctx, body.Email, body.Password, c.visit.Client); err != nil {
		return err
	}
	return s.signIn(c, "registration", http.StatusCreated, account(c))
}

func (s *Server) login(c *call) (err error) {
	if err := c.limitBody(maxSmallBody); err != nil {
		return err
	}
	email, password := c.Request.PostFormValue("username"), c.Request.PostFormValue("password")
	if email == "" || password == "" {
		return invalid("Send username and password as a form (application/x-www-form-urlencoded).")
	}
	c.user, err = s.app.Accounts.Login(c.ctx, email, password, c.visit.Client)
	if errors.Is(err, auth.ErrCredentials) {
		s.audit(c, "login_failed", "a password was wrong", "email", auth.Loggable(email))
		return errWrongLogin
	} else if err != nil {
		return err
	}
	return s.signIn(c, "password", http.StatusOK, object{"expires_in": s.sessionSeconds(), "needs_setup": false})
}

// me repeats the CSRF token, whose cookie a front end on another host can't read.
func (s *Server) me(c *call) error {
	name := csrfCookie + s.suffixInUse(c)
	if token := cookie(c.Request, name); token != "" {
		c.setHeader(csrfHeader, token)
		c.setHeader(csrfCookieHeader, name)
	}
	view := account(c)
	hasPassword, err := s.app.Accounts.HasPassword(c.ctx, c.user)
	if err != nil {
		return err
	}
	view["has_password"] = hasPassword
	return c.ok(view)
}

func account(c *call) object {
	return object{"id": c.user.ID, "email": c.user.Email, "system_role": roleOf(c.user), "needs_setup": false}
}

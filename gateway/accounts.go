package gateway

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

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
	c.user, err = s.app.Accounts.Setup(c.ctx, body.SetupToken, body.Email, body.Password)
	if errors.Is(err, auth.ErrCredentials) {
		return refuse(http.StatusForbidden, "The setup_token is missing or out of date. Use the link that the server printed when it last started.")
	} else if err != nil {
		return err
	}
	return s.signIn(c, "setup link", http.StatusCreated, account(c))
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
		return &refusal{status: http.StatusUnauthorized, code: "invalid_credentials", message: "Incorrect email or password."}
	} else if err != nil {
		return err
	}
	return s.signIn(c, "password", http.StatusOK, object{"expires_in": s.sessionSeconds(), "needs_setup": false})
}

func (s *Server) logout(c *call) error {
	secret := cookie(c.Request, sessionCookie)
	c.user, _ = s.app.Accounts.Authenticate(c.ctx, secret) // only to name them
	if err := s.app.Accounts.EndSession(c.ctx, secret); err != nil {
		return err
	}
	if c.user.ID != "" {
		s.audit(c, "logout", "a user signed out")
	}
	setCookies(c, "", "", -1)
	return c.ok(object{"message": "Signed out."})
}

// me repeats the CSRF token, whose cookie a front end on another host can't read.
func me(c *call) error {
	if token := cookie(c.Request, csrfCookie); token != "" {
		c.setHeader(csrfHeader, token)
	}
	return c.ok(account(c))
}

func account(c *call) object {
	return object{"id": c.user.ID, "email": c.user.Email, "system_role": c.principal().Roles[0], "needs_setup": false}
}

// signIn gives c.user a session, and replies.
func (s *Server) signIn(c *call, method string, status int, body any) error {
	if err := s.startSession(c, method); err != nil {
		return err
	}
	return c.reply(status, body)
}

func (s *Server) startSession(c *call, method string) error {
	session, err := s.app.Accounts.StartSession(c.ctx, c.user)
	if err != nil {
		return err
	}
	s.audit(c, "login", "a user signed in", "by", method, "admin", c.user.Admin)
	setCookies(c, session, rand.Text(), s.sessionSeconds())
	return nil
}

func (s *Server) sessionSeconds() int { return int(s.app.Accounts.SessionLifetime().Seconds()) }

func setCookies(c *call, session, csrf string, maxAge int) {
	setCookie(c, &http.Cookie{Name: sessionCookie, Value: session, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	setCookie(c, &http.Cookie{Name: csrfCookie, Value: csrf, MaxAge: maxAge, SameSite: http.SameSiteStrictMode})
}

// setCookie takes a Path that is below the site's prefix.
func setCookie(c *call, cookie *http.Cookie) {
	cookie.Path = cmp.Or(c.prefix+cookie.Path, "/")
	// Believing a forged header would only make the sender's own cookies stricter.
	cookie.Secure = c.visit.Scheme == "https" || c.Request.Header.Get("X-Forwarded-Proto") == "https"
	http.SetCookie(c.Writer, cookie)
}

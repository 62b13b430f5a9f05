package gateway

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/netip"

	"github.com/gin-gonic/gin"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

const sessionSeconds = int(auth.SessionLifetime / 1e9)

type newAccount struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

func (s *Server) setupStatus(c *call) error {
	needed, err := s.parts.Accounts.NeedsSetup(c.ctx)
	if err != nil {
		return err
	}
	return c.ok(gin.H{"needs_setup": needed, "registration_enabled": s.parts.Accounts.RegistrationOpen()})
}

func (s *Server) initialize(c *call) (err error) {
	var body struct {
		newAccount
		SetupToken string `json:"setup_token"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	c.user, err = s.parts.Accounts.Setup(c.ctx, body.SetupToken, body.Email, body.Password)
	if errors.Is(err, auth.ErrCredentials) {
		return refuse(http.StatusForbidden, "The setup_token is missing or out of date. Use the link that the server printed when it last started.")
	} else if err != nil {
		return err
	}
	return s.signIn(c, http.StatusCreated, account(c))
}

func (s *Server) register(c *call) (err error) {
	var body newAccount
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if c.user, err = s.parts.Accounts.Register(c.ctx, body.Email, body.Password, peer(c)); err != nil {
		return err
	}
	return s.signIn(c, http.StatusCreated, account(c))
}

func (s *Server) login(c *call) (err error) {
	if err := c.limitBody(maxSmallBody); err != nil {
		return err
	}
	email, password := c.PostForm("username"), c.PostForm("password")
	if email == "" || password == "" {
		return invalid("Send username and password as a form (application/x-www-form-urlencoded).")
	}
	c.user, err = s.parts.Accounts.Login(c.ctx, email, password, peer(c))
	if errors.Is(err, auth.ErrCredentials) {
		return &refusal{status: http.StatusUnauthorized, code: "invalid_credentials", message: "Incorrect email or password."}
	} else if err != nil {
		return err
	}
	return s.signIn(c, http.StatusOK, gin.H{"expires_in": sessionSeconds, "needs_setup": false})
}

func (s *Server) logout(c *call) error {
	if err := s.parts.Accounts.EndSession(c.ctx, cookie(c.Request, sessionCookie)); err != nil {
		return err
	}
	setCookies(c, "", "", -1)
	return c.ok(gin.H{"message": "Signed out."})
}

func me(c *call) error {
	return c.ok(account(c))
}

func account(c *call) gin.H {
	return gin.H{"id": c.user.ID, "email": c.user.Email, "system_role": c.principal().Roles[0], "needs_setup": false}
}

// signIn gives c.user a session, and replies.
func (s *Server) signIn(c *call, status int, body any) error {
	session, err := s.parts.Accounts.StartSession(c.ctx, c.user)
	if err != nil {
		return err
	}
	setCookies(c, session, rand.Text(), sessionSeconds)
	return c.reply(status, body)
}

func setCookies(c *call, session, csrf string, maxAge int) {
	// Believing a forged header would only make the sender's own cookies stricter.
	secure := c.Request.TLS != nil || c.GetHeader("X-Forwarded-Proto") == "https"
	http.SetCookie(c.Writer, &http.Cookie{
		Name: sessionCookie, Value: session, Path: "/", MaxAge: maxAge, Secure: secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	http.SetCookie(c.Writer, &http.Cookie{
		Name: csrfCookie, Value: csrf, Path: "/", MaxAge: maxAge, Secure: secure, SameSite: http.SameSiteStrictMode,
	})
}

// peer is the connection's address. Forwarding headers are the client's to forge.
// Peers that have no IP address, as on a Unix socket, all count as one.
func peer(c *call) netip.Addr {
	address, _ := netip.ParseAddrPort(c.Request.RemoteAddr)
	return address.Addr()
}

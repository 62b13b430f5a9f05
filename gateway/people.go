package gateway

import (
	"net/http"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

type linkView struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Email     string    `json:"email"`
	Admin     bool      `json:"admin"`
	ExpiresAt time.Time `json:"expires_at"`
	URL       string    `json:"url,omitempty"`
}

func viewLink(l record.Link) linkView {
	view := linkView{ID: l.ID, Kind: "invite", Email: l.Email, Admin: l.Admin, ExpiresAt: l.ExpiresAt}
	if l.UserID != "" {
		view.Kind = "reset"
	}
	return view
}

func (s *Server) listPeople(c *call) error {
	people, err := s.app.Accounts.People(c.ctx)
	if err != nil {
		return err
	}
	links, err := s.app.Accounts.Links(c.ctx)
	if err != nil {
		return err
	}
	return c.ok(object{"links": each(links, viewLink), "users": each(people, func(p auth.Person) object {
		return object{
			"id": p.ID, "email": p.Email, "system_role": roleOf(p.User), "created_at": p.CreatedAt,
			"single_sign_on": p.Subject != "", "has_password": p.HasPassword, "role_from_provider": s.app.Accounts.RoleIsProviders(p.User),
			"disk_bytes": p.DiskBytes, "tokens_this_month": p.ThisMonth, "tokens": p.Ever,
		}
	})})
}

// onPerson finds the user in the path.
func (s *Server) onPerson(h func(*call, record.User) error) handler {
	return func(c *call) error {
		u, err := s.app.Store.User(c.ctx, c.param("user_id"))
		if err != nil {
			return missing(err, "User")
		}
		return h(c, u)
	}
}

func (s *Server) setRole(c *call, u record.User) error {
	var body struct {
		Role string `json:"system_role"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if body.Role != "admin" && body.Role != "user" {
		return invalid("system_role must be admin or user.")
	}
	if err := s.app.Accounts.SetAdmin(c.ctx, u, body.Role == "admin"); err != nil {
		return err
	}
	return c.ok(object{"message": "Role changed."})
}

func (s *Server) signOutPerson(c *call, u record.User) error {
	if err := s.app.Accounts.RevokeAll(c.ctx, u.Email); err != nil {
		return err
	}
	return c.ok(object{"message": "Signed out."})
}

func (s *Server) removePerson(c *call, u record.User) error {
	if err := s.app.Accounts.Remove(c.ctx, u); err != nil {
		return err
	}
	return c.ok(object{"message": "User removed."})
}

func (s *Server) invite(c *call) error {
	var body struct {
		Email string `json:"email"`
		Admin bool   `json:"admin"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	path, link, err := s.app.Accounts.Invite(c.ctx, body.Email, body.Admin, 0)
	if err != nil {
		return err
	}
	return s.replyWithLink(c, path, link)
}

func (s *Server) offerReset(c *call, u record.User) error {
	path, link, err := s.app.Accounts.OfferReset(c.ctx, u, 0)
	if err != nil {
		return err
	}
	return s.replyWithLink(c, path, link)
}

func (s *Server) replyWithLink(c *call, path string, link record.Link) error {
	view := viewLink(link)
	view.URL = s.app.BaseURL(c.ctx) + path
	return c.reply(http.StatusCreated, view)
}

func (s *Server) withdrawLink(c *call) error {
	if err := s.app.Accounts.WithdrawLink(c.ctx, c.param("link_id")); err != nil {
		return missing(err, "Link")
	}
	return c.ok(object{"message": "Link withdrawn."})
}

// checkLink lets the page explain a link that is of no use before anything is typed.
func (s *Server) checkLink(c *call) error {
	var body struct {
		Token      string  `json:"token"`
		SetupToken *string `json:"setup_token"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if body.SetupToken != nil {
		if err := s.app.Accounts.CheckSetup(c.ctx, *body.SetupToken); err != nil {
			return setupError(err)
		}
		return c.ok(object{"kind": "setup"})
	}
	link, err := s.app.Accounts.CheckLink(c.ctx, body.Token)
	if err != nil {
		return err
	}
	return c.ok(object{"kind": viewLink(link).Kind, "email": link.Email})
}

func (s *Server) useLink(c *call) (err error) {
	var body struct {
		Token    string `json:"token"`
		Password string `json:"password"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if c.user, err = s.app.Accounts.UseLink(c.ctx, body.Token, body.Password); err != nil {
		return err
	}
	return s.signIn(c, "link", http.StatusOK, account(c))
}

package gateway

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/deerflow-wasm/deerflow/internal/app"
	creds "github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
)

const secretsPath = "/api/plugins/:namespace/me/secrets"

type listedSecret struct {
	Name        string   `json:"name"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Hosts       []string `json:"hosts"`
	// Provider is the host at which an account is connected. A secret that is pasted has none.
	Provider string   `json:"provider,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	creds.Status
}

// shownHosts are those that the page showed beside a secret. A program may leave them out.
type shownHosts struct {
	Hosts *[]string `json:"hosts"`
}

func (s *Server) listSecrets(c *call) error {
	secrets, loaded := s.app.UserSecrets(c.param("namespace"), c.user.ID)
	if !loaded {
		return secretRefusal(app.ErrNoSecret)
	}
	listed := []listedSecret{}
	for _, secret := range secrets {
		status, err := secret.Status(c.ctx)
		if err != nil {
			return secretRefusal(err)
		}
		one := listedSecret{Name: secret.Name, Title: secret.Title, Description: secret.Description, Hosts: append([]string{}, secret.Hosts...), Status: status}
		if o := secret.OAuth; o != nil {
			address, _ := url.Parse(o.AuthorizeURL) // The grant has been checked.
			one.Provider, one.Scopes = address.Host, o.Scopes
		}
		listed = append(listed, one)
	}
	return c.ok(object{"secrets": listed})
}

// secret finds the caller's secret that the path names, provided that it goes to no host beyond those shown.
func (s *Server) secret(c *call, shown shownHosts) (app.UserSecret, error) {
	secret, err := s.app.UserSecret(c.param("namespace"), c.user.ID, c.param("name"))
	if err == nil && shown.Hosts != nil {
		err = secret.CheckShown(*shown.Hosts)
	}
	return secret, secretRefusal(err)
}

// putSecret stores a value or, with none, lets the stored one go to the hosts that are shown.
func (s *Server) putSecret(c *call) error {
	var body struct {
		shownHosts
		Value *string `json:"value"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	secret, err := s.secret(c, body.shownHosts)
	if err != nil {
		return err
	}
	event, message := "secret_set", "a user gave a plugin a secret"
	switch {
	case body.Value != nil:
		err = secret.Paste(c.ctx, *body.Value)
	case body.Hosts != nil:
		event, message, err = "secret_allowed", "a user let their secret go to more hosts", secret.Allow(c.ctx)
	default:
		return invalid("Send the secret's value, or the hosts that the stored one may go to.")
	}
	if err != nil {
		return secretRefusal(err)
	}
	s.audit(c, event, message, "plugin", secret.Namespace, "secret", secret.Name, "hosts", secret.Hosts)
	return s.listSecrets(c)
}

func (s *Server) deleteSecret(c *call) error {
	secret, err := s.secret(c, shownHosts{})
	if err != nil {
		return err
	}
	if err := secret.Remove(c.ctx); err != nil {
		return err
	}
	s.audit(c, "secret_removed", "a user took a secret from a plugin", "plugin", secret.Namespace, "secret", secret.Name)
	return s.listSecrets(c)
}

func (s *Server) connectSecret(c *call) error {
	var shown shownHosts
	if err := c.bind(maxSmallBody, &shown); err != nil {
		return err
	}
	secret, err := s.secret(c, shown)
	if err != nil {
		return err
	}
	address, err := secret.Begin(c.ctx, s.browser(c, "/api/plugins/"+secret.Namespace+"/me/secrets/"+secret.Name+"/callback"))
	if err != nil {
		return secretRefusal(err)
	}
	return c.ok(object{"url": address})
}

func (s *Server) finishSecret(c *call) error {
	namespace, name := c.param("namespace"), c.param("name")
	secret, err := s.app.UserSecret(namespace, c.user.ID, name)
	if err == nil {
		err = secret.Finish(c.ctx, c.secret, c.Request.URL.Query())
	}
	return s.returnFromProvider(c, err, "extensions", namespace+"/"+name, "plugin", namespace, "secret", name)
}

// browser is the caller's, which a provider is to send back to one of our paths.
func (s *Server) browser(c *call, path string) creds.Browser {
	return creds.Browser{Session: c.secret, Callback: s.app.BaseURL(c.ctx) + path}
}

// returnFromProvider gives the cause of a failure to the operator, and the page only its kind.
func (s *Server) returnFromProvider(c *call, err error, tab, account string, attrs ...any) error {
	outcome := "failed"
	switch {
	case err == nil:
		outcome = "connected"
		s.audit(c, "account_connected", "a user connected an account", attrs...)
	case errors.Is(err, creds.ErrDeclined):
		outcome = "declined"
	case errors.Is(err, creds.ErrStale):
		outcome = "stale"
	}
	if err != nil {
		s.audit(c, "connect_failed", "a user could not connect an account", append(attrs, "error", err)...)
	}
	return redirect(c, c.prefix+"/workspace/capabilities?"+url.Values{"tab": {tab}, "account": {account}, "outcome": {outcome}}.Encode())
}

func secretRefusal(err error) error {
	_, absent := errors.AsType[creds.State](err)
	switch {
	case errors.Is(err, app.ErrNoSecret):
		return refuse(http.StatusNotFound, "No such plugin is loaded, or it has no such user secret.").as("no_such_secret")
	case errors.Is(err, app.ErrHostsChanged):
		return refuse(http.StatusConflict, "The hosts that this secret goes to have changed. Look at them again.").as("secret_hosts_changed")
	case errors.Is(err, app.ErrNoOAuth):
		return refuse(http.StatusConflict, "This secret is pasted, and not connected.").as("secret_is_pasted")
	case errors.Is(err, creds.ErrValue):
		return invalid("A secret is one line of %d to %d characters.", creds.MinLength, creds.MaxLength).
			as("secret_value", "min", creds.MinLength, "max", creds.MaxLength)
	case errors.Is(err, vault.ErrOtherKey):
		return refuse(http.StatusServiceUnavailable, "The gateways have different keys for users' secrets. The operator must give them the same %s.", vault.Variable).
			as("secret_keys_differ")
	case absent:
		return refuse(http.StatusConflict, "No secret is stored. Enter it again.").as("secret_not_stored")
	}
	return err
}

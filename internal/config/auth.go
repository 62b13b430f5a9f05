package config

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/auth/sso"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// LoadStore reads only what a command needs to work on the store, so that it
// runs without the models' and plugins' variables.
func LoadStore(path string) (Database, auth.Options, error) {
	root, env, err := open(path)
	if err != nil {
		return Database{}, auth.Options{}, err
	}
	l := &loader{Config: &Config{}, env: env}
	err = cmp.Or(l.database(root.Get("database")), l.checkpointer(root.Get("checkpointer")), l.accounts(root.Get("auth")))
	return l.Database, l.Auth, err
}

// LoadAccounts is LoadStore for the commands that manage accounts. Beside Database and Auth it
// fills in the server's address, for links, and the audit file.
func LoadAccounts(path string) (*Config, error) {
	root, env, err := open(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(root.File))
	l := &loader{Config: &Config{Dir: dir}, env: env}
	var site siteURL
	err = cmp.Or(err, l.database(root.Get("database")), l.checkpointer(root.Get("checkpointer")), l.accounts(root.Get("auth")),
		env.Bind(root.Get("server").Get("url"), &site), env.Bind(root.Get("observability").Get("audit_file"), &l.Observability.AuditFile))
	l.Server.Edge.URL, l.Observability.AuditFile = site.url, l.file(l.Observability.AuditFile)
	return l.Config, err
}

func (l *loader) auth(section *yamlfile.Node) error {
	return cmp.Or(l.accounts(section), l.sso(section.Get("sso")))
}

func (l *loader) accounts(section *yamlfile.Node) error {
	settings := struct {
		Local   *auth.Options     `yaml:"local"`
		Session yamlfile.Duration `yaml:"session_lifetime"`
		Token   yamlfile.Duration `yaml:"token_lifetime"`
	}{Local: &l.Auth}
	err := l.env.Bind(section, &settings)
	l.Auth.RolesFromProvider = len(section.Get("sso").Get("admin_roles").Items()) > 0
	l.Auth.SessionLifetime, l.Auth.TokenLifetime = time.Duration(settings.Session), time.Duration(settings.Token)
	return err
}

func (l *loader) sso(at *yamlfile.Node) error {
	// A misspelt admin_roles would leave administrators as they are.
	if err := cmp.Or(l.env.Bind(at, &l.SSO), at.RefuseUnknown()); err != nil || l.SSO == nil {
		return err
	}
	issuer, err := url.Parse(l.SSO.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return at.Get("issuer").Errorf("expected the provider's https address, such as https://accounts.example.com")
	case l.SSO.ClientID == "":
		return at.Get("client_id").Errorf("give the ID that the provider has for this application")
	case l.Server.Edge.URL == nil:
		return at.Errorf("set server.url, which the provider sends people back to")
	}
	return checkAdmission(at, l.SSO)
}

func checkAdmission(at *yamlfile.Node, o *sso.Options) error {
	switch limited := len(o.AllowedRoles)+len(o.AllowedDomains) > 0; {
	case !limited && !o.AllowAnyone:
		return at.Errorf("say who may have an account: set allowed_roles or allowed_domains, or allow_anyone: true for everyone whom the provider knows")
	case limited && o.AllowAnyone:
		return at.Get("allow_anyone").Errorf("this would let in those whom allowed_roles and allowed_domains keep out; remove it, or them")
	case slices.ContainsFunc(o.AllowedDomains, func(domain string) bool { return domain == "" || strings.ContainsAny(domain, "@*/ ,") }):
		return at.Get("allowed_domains").Errorf("expected a list of whole domains, such as [example.com]")
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (l *loader) authorization(section *yamlfile.Node) error {
	var settings struct {
		Enabled bool `yaml:"enabled"`
	}
	if err := cmp.Or(l.env.Bind(section, &settings), section.Misspelt()); err != nil {
		return err
	}
	if settings.Enabled {
		return section.Get("enabled").Errorf("authorization is not supported, and running without it would open everything to every user; set enabled: false to accept that")
	}
	section.Skip()
	return nil
}

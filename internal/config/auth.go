package config

import (
	"cmp"
	"net"
	"net/url"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

// LoadStore reads only what a command needs to work on the store, so that it
// runs without the models' and plugins' variables.
func LoadStore(path string) (Database, auth.Options, error) {
	root, env, err := open(path)
	if err != nil {
		return Database{}, auth.Options{}, err
	}
	l := &loader{Config: &Config{}, env: env}
	err = cmp.Or(l.database(root.get("database")), l.checkpointer(root.get("checkpointer")), l.accounts(root.get("auth")))
	return l.Database, l.Auth, err
}

func (l *loader) auth(section *node) error {
	return cmp.Or(l.accounts(section), l.sso(section.get("sso")))
}

func (l *loader) accounts(section *node) error {
	settings := struct {
		Local   *auth.Options `yaml:"local"`
		Session duration      `yaml:"session_lifetime"`
		Token   duration      `yaml:"token_lifetime"`
	}{Local: &l.Auth}
	err := l.env.bind(section, &settings)
	l.Auth.SessionLifetime, l.Auth.TokenLifetime = time.Duration(settings.Session), time.Duration(settings.Token)
	return err
}

func (l *loader) sso(at *node) error {
	// A misspelt allowed_roles would let everyone in.
	if err := cmp.Or(l.env.bind(at, &l.SSO), refuseUnknown(at)); err != nil || l.SSO == nil {
		return err
	}
	issuer, err := url.Parse(l.SSO.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return at.get("issuer").errorf("expected the provider's https address, such as https://accounts.example.com")
	case l.SSO.ClientID == "":
		return at.get("client_id").errorf("give the ID that the provider has for this application")
	case l.Server.Edge.URL == nil:
		return at.errorf("set server.url, which the provider sends people back to")
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (l *loader) authorization(section *node) error {
	var settings struct {
		Enabled bool `yaml:"enabled"`
	}
	if err := cmp.Or(l.env.bind(section, &settings), misspelt(section)); err != nil {
		return err
	}
	if settings.Enabled {
		return section.get("enabled").errorf("authorization is not supported, and running without it would open everything to every user; set enabled: false to accept that")
	}
	section.skip()
	return nil
}

package extensions

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
)

// The values of OAuth.GrantType. With the first each user signs in; with the others, which are DeerFlow's, all share one token.
const (
	GrantCode    = "authorization_code"
	GrantClient  = "client_credentials"
	GrantRefresh = "refresh_token"
)

// OAuth is a remote server's "oauth".
type OAuth struct {
	Enabled *bool `json:"enabled"`
	// GrantType defaults to GrantClient if there is a TokenURL, and else to GrantCode.
	GrantType    string `json:"grant_type"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	Scope        string `json:"scope"`
	// Issuer is the only authorization server that GrantCode may use. It may be on a private network.
	Issuer string `json:"issuer"`

	// The rest is for a shared token.
	TokenURL         string            `json:"token_url"`
	RefreshToken     string            `json:"refresh_token"`
	Audience         string            `json:"audience"`
	TokenField       string            `json:"token_field"`
	TokenTypeField   string            `json:"token_type_field"`
	ExpiresInField   string            `json:"expires_in_field"`
	DefaultTokenType string            `json:"default_token_type"`
	RefreshSkew      float64           `json:"refresh_skew_seconds"`
	ExtraParams      map[string]string `json:"extra_token_params"`
}

// Off reports whether the entry forbids OAuth.
func (o *OAuth) Off() bool { return o != nil && o.Enabled != nil && !*o.Enabled }

// Shared reports whether all users' calls go with one token.
func (o *OAuth) Shared() bool { return o != nil && !o.Off() && o.GrantType != GrantCode }

func (c *Connection) readOAuth(raw json.RawMessage) error {
	if len(raw) == 0 || string(raw) == "null" || c.Type == "stdio" {
		return nil
	}
	c.OAuth = &OAuth{TokenField: "access_token", TokenTypeField: "token_type", ExpiresInField: "expires_in", DefaultTokenType: "Bearer", RefreshSkew: 60}
	if err := json.Unmarshal(raw, c.OAuth); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return fmt.Errorf("oauth: %s has the wrong kind of value", wrong.Field)
		}
		return errors.New("oauth must be an object")
	}
	if c.OAuth.TokenURL != "" {
		c.OAuth.GrantType = cmp.Or(c.OAuth.GrantType, GrantClient)
	}
	c.OAuth.GrantType = cmp.Or(c.OAuth.GrantType, GrantCode)
	return nil
}

func (c *Connection) expandOAuth(expanded func(key, text string) string) {
	o := c.OAuth
	if o == nil || o.Off() {
		return
	}
	for _, field := range []struct {
		key   string
		value *string
	}{
		{"client_id", &o.ClientID}, {"client_secret", &o.ClientSecret}, {"scope", &o.Scope}, {"issuer", &o.Issuer},
		{"token_url", &o.TokenURL}, {"refresh_token", &o.RefreshToken}, {"audience", &o.Audience},
	} {
		*field.value = expanded("oauth."+field.key, *field.value)
	}
	for _, key := range slices.Sorted(maps.Keys(o.ExtraParams)) {
		o.ExtraParams[key] = expanded("oauth.extra_token_params."+key, o.ExtraParams[key])
	}
	c.Secrets = append(c.Secrets, o.ClientSecret, o.RefreshToken)
}

func (o *OAuth) check() error {
	switch {
	case o == nil || o.Off():
		return nil
	case !slices.Contains([]string{GrantCode, GrantClient, GrantRefresh}, o.GrantType):
		return fmt.Errorf("oauth: grant_type is %s, %s or %s", GrantCode, GrantClient, GrantRefresh)
	case o.Shared() && !isAddress(o.TokenURL):
		return errors.New("oauth: token_url must be an address that starts with http:// or https://")
	case o.Issuer != "" && !isAddress(o.Issuer):
		return errors.New("oauth: issuer must be an address that starts with https://")
	case o.GrantType == GrantClient && (o.ClientID == "" || o.ClientSecret == ""):
		return errors.New("oauth: client_credentials needs a client_id and a client_secret")
	case o.GrantType == GrantRefresh && o.RefreshToken == "":
		return errors.New("oauth: the grant refresh_token needs a refresh_token")
	case o.GrantType == GrantCode && o.TokenURL != "":
		return errors.New("oauth: when each user signs in, the server names its token address; remove token_url")
	}
	return nil
}

func isAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// accountKey takes the URL as it is written, so that a variable which is briefly unset costs nobody their account.
func accountKey(name string, s Server) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", name, s.URL))
	return fmt.Sprintf("%x", sum[:12])
}

// AccountKeys lists, in order, the Connection.AccountKey of every server, those that are switched off too.
// A file that is missing or blank is an error: it may be in the middle of being saved, and removes no server.
func (f *File) AccountKeys() (keys []string, err error) {
	doc, err := f.read()
	if err != nil {
		return nil, err
	} else if doc.blank {
		return nil, fmt.Errorf("%s is missing or blank", f.path)
	}
	for name, e := range doc.typed.Servers {
		keys = append(keys, accountKey(name, e.Server))
	}
	slices.Sort(keys)
	return keys, nil
}

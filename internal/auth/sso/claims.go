package sso

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/deerflow-wasm/deerflow/internal/auth"
)

type claims map[string]any

// at tries the whole name first: some providers name claims by URLs, dots and all.
func (c claims) at(path string) any {
	if value, ok := c[path]; ok {
		return value
	}
	first, rest, _ := strings.Cut(path, ".")
	if inner, ok := c[first].(map[string]any); ok {
		return claims(inner).at(rest)
	}
	return nil
}

// texts reads a claim that is a string or a list of them.
func (c claims) texts(path string) (texts []string) {
	items, isList := c.at(path).([]any)
	if !isList {
		items = []any{c.at(path)}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// complete adds the claims that only the UserInfo endpoint has.
func (c *claims) complete(info *oidc.UserInfo, subject string) error {
	var more claims
	switch err := info.Claims(&more); {
	case err != nil:
		return err
	case info.Subject != subject:
		return errors.New("it is of another subject")
	case (*c)["email"] != nil && (*c)["email"] != more["email"]:
		delete(more, "email_verified") // it speaks of another address
	}
	maps.Copy(more, *c)
	*c = more
	return nil
}

// canDoWithout reports whether the ID token's claims are enough, although UserInfo failed with err.
// Some providers always refuse the access token there, and leave out the roles of a user who has
// none. But an outage must not take away the roles that a rule depends on.
func (o Options) canDoWithout(c claims, err error) bool {
	refused := strings.HasPrefix(err.Error(), "4") && !strings.HasPrefix(err.Error(), "429") // go-oidc's error begins with the status
	return c["email"] != nil && (refused || len(o.AdminRoles)+len(o.AllowedRoles) == 0)
}

// identify applies the operator's rules to what the provider says.
func (o Options) identify(subject string, c claims) (auth.Identity, error) {
	email, _ := c["email"].(string)
	verified := c["email_verified"] == true || c["email_verified"] == "true"
	who := auth.Identity{Subject: subject, Email: email, Roles: c.texts(o.RolesClaim), MayLink: o.LinkByEmail && verified}
	hasAny := func(wanted []string) bool {
		return slices.ContainsFunc(who.Roles, func(role string) bool { return slices.Contains(wanted, role) })
	}
	if len(o.AdminRoles) > 0 {
		who.Admin = new(hasAny(o.AdminRoles))
	}
	domain := email[strings.LastIndexByte(email, '@')+1:]
	atDomain := verified && slices.ContainsFunc(o.AllowedDomains, func(allowed string) bool {
		return len(allowed) == len(domain) && strings.EqualFold(allowed, domain) // no letter outside ASCII folds to one of the same length
	})
	switch {
	case email == "":
		return who, errors.New("the provider gave no email claim; let this client have the email scope")
	case c["email_verified"] != nil && !verified:
		return who, fmt.Errorf("%w: the provider has not verified the address", auth.ErrDenied)
	case !o.AllowAnyone && !atDomain && !hasAny(o.AllowedRoles) && !hasAny(o.AdminRoles):
		return who, fmt.Errorf("%w: the claim %s has none of allowed_roles, and there is no verified address at one of allowed_domains", auth.ErrDenied, o.RolesClaim)
	}
	return who, nil
}

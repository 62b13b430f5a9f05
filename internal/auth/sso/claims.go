package sso

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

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
func (c *claims) complete(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) error {
	var more claims
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err == nil {
		err = info.Claims(&more)
	}
	switch {
	case err != nil:
		return fmt.Errorf("UserInfo: %.300w", err)
	case info.Subject != subject:
		return errors.New("UserInfo: it is of another subject")
	case (*c)["email"] != nil && (*c)["email"] != more["email"]:
		delete(more, "email_verified") // it speaks of another address
	}
	maps.Copy(more, *c)
	*c = more
	return nil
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
	switch {
	case email == "":
		return who, errors.New("the provider gave no email claim; let this client have the email scope")
	case c["email_verified"] != nil && !verified:
		return who, fmt.Errorf("%w: the provider has not verified the address", auth.ErrDenied)
	case len(o.AllowedRoles) > 0 && !hasAny(o.AllowedRoles) && !hasAny(o.AdminRoles):
		return who, fmt.Errorf("%w: the claim %s has none of allowed_roles", auth.ErrDenied, o.RolesClaim)
	}
	return who, nil
}

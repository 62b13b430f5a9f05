package credentials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const requestTimeout = 15 * time.Second

// Provider is an authorization server, and the client that we are to it.
type Provider struct {
	AuthorizeURL string   `json:"authorize_url"`
	TokenURL     string   `json:"token_url"`
	ClientID     string   `json:"client_id"`
	Scopes       []string `json:"scopes,omitempty"`
	// Registered says that we registered the client ourselves, and were given RegisteredSecret, if any.
	Registered       bool   `json:"registered,omitempty"`
	RegisteredSecret string `json:"registered_secret,omitempty"`
	// Style is how the client's secret is sent. If it is not known, the first request finds out.
	Style oauth2.AuthStyle `json:"style,omitempty"`
	// Resource, if set, is what the tokens are for (RFC 8707).
	Resource string `json:"resource,omitempty"`
	// Issuer, if set, must be the one that an answer names (RFC 9207). With NamesIssuer, every answer must name it.
	Issuer      string `json:"issuer,omitempty"`
	NamesIssuer bool   `json:"names_issuer,omitempty"`
}

// ProviderError is a failure to get a token. It has none of the provider's own words, which may quote a secret.
type ProviderError struct {
	// Status is 0 if there was no answer.
	Status int
	// Code is OAuth's, such as invalid_grant.
	Code  string
	cause error
}

func (e *ProviderError) Error() string {
	switch {
	case e.Code != "":
		return "the provider answered " + e.Code
	case e.Status/100 == 3:
		return "the provider's token address redirects, and a redirect is not followed"
	case e.Status != 0:
		return fmt.Sprintf("the provider answered with the status %d and no token", e.Status)
	}
	return fmt.Sprintf("the provider could not be reached: %v", e.cause)
}

// errorCode is narrower than OAuth allows, so that no token fits it.
var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// Refusal is the error for a provider's answer that has no token.
func Refusal(status int, code string) error {
	if code != "" && !errorCode.MatchString(code) {
		code = "an_error"
	}
	return &ProviderError{Status: status, Code: code}
}

// endsGrant reports whether only connecting again can help. A mistake in the operator's client
// secret, or a provider that is down, costs no user their account.
func (e *ProviderError) endsGrant(p Provider) bool {
	switch {
	case e.Status >= 500 || e.Status == http.StatusTooManyRequests:
		return false
	case slices.Contains([]string{"invalid_client", "incorrect_client_credentials"}, e.Code), e.Code == "" && e.Status == http.StatusUnauthorized:
		return p.Registered
	}
	return e.Status == http.StatusBadRequest && e.Code == "" || !slices.Contains([]string{"", "temporarily_unavailable", "server_error", "slow_down"}, e.Code)
}

// NewHTTPClient follows no redirect, which would take the client's secret and the user's tokens along.
func NewHTTPClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// request makes one request for a token. The library's own search for the style would send a refresh token twice.
func (p Provider) request(ctx context.Context, terms Terms, grant url.Values) (*oauth2.Token, error) {
	if p.Resource != "" {
		grant.Set("resource", p.Resource)
	}
	// Of the library's grants, only this one takes any parameters, its type among them.
	config := clientcredentials.Config{
		ClientID: p.ClientID, ClientSecret: p.secret(terms), TokenURL: p.TokenURL, EndpointParams: grant,
		AuthStyle: cmp.Or(p.Style, oauth2.AuthStyleInParams),
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, NewHTTPClient(acceptJSON{cmp.Or(terms.Transport, http.DefaultTransport)})))
	if err == nil {
		return token, nil
	}
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, Refusal(answer.Response.StatusCode, answer.ErrorCode)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, &ProviderError{cause: failed.Err}
	}
	return nil, &ProviderError{Status: http.StatusOK}
}

func (p Provider) secret(terms Terms) string {
	if p.Registered {
		return p.RegisteredSecret
	}
	return terms.ClientSecret
}

// acceptJSON is for providers that otherwise answer in a form of their own.
type acceptJSON struct{ http.RoundTripper }

func (a acceptJSON) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Accept", "application/json")
	return a.RoundTripper.RoundTrip(r)
}

// exchange trades a code for tokens, and settles p.Style. Every provider must take Basic authentication, and some don't.
func (p *Provider) exchange(ctx context.Context, terms Terms, grant url.Values) (*oauth2.Token, error) {
	if p.Style != oauth2.AuthStyleAutoDetect || p.secret(terms) == "" {
		return p.request(ctx, terms, grant)
	}
	p.Style = oauth2.AuthStyleInHeader
	token, err := p.request(ctx, terms, grant)
	if refusal, ok := errors.AsType[*ProviderError](err); ok && refusal.Status != 0 && refusal.Status/100 != 3 && refusal.Code != "invalid_grant" {
		p.Style = oauth2.AuthStyleInParams
		return p.request(ctx, terms, grant)
	}
	return token, err
}

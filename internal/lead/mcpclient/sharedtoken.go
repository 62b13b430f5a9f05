package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

var errUnchecked = errors.New("it is not tried here, since that could use up its refresh token")

// sharedToken is the one token of a server whose "oauth" has one of DeerFlow's grants.
type sharedToken struct {
	mu     sync.Mutex
	latest issued
}

// issued is a token, and what gets the next.
type issued struct {
	// Seed is the configuration that it came from.
	Seed          string
	Authorization string
	RefreshToken  string
	RefreshAt     time.Time
}

func (i issued) serves(rejected string) bool {
	return i.Authorization != rejected && time.Now().Before(i.RefreshAt)
}

func (s *server) sharedAuthorization(ctx context.Context, rejected string) (string, error) {
	shared, o := &s.auth.shared, s.config.OAuth
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.latest.serves(rejected) {
		return shared.latest.Authorization, nil
	}
	next := shared.latest
	renew := func(ctx context.Context) (err error) {
		if seed := fmt.Sprint([]string{o.TokenURL, o.ClientID, o.RefreshToken}); next.Seed != seed {
			next = issued{Seed: seed, RefreshToken: o.RefreshToken}
		}
		if !next.serves(rejected) {
			err = next.renew(ctx, o)
		}
		return err
	}
	var err error
	switch {
	case o.GrantType != extensions.GrantRefresh:
		err = renew(ctx)
	case s.pool.accounts == nil:
		return "", errUnchecked
	default: // A provider that rotates refresh tokens takes the configured one only once, so the latest is stored.
		err = s.pool.accounts.Renew(ctx, s.slot(""), &next, renew)
	}
	if err != nil {
		return "", fmt.Errorf("getting a token from oauth.token_url: %w", err)
	}
	shared.latest = next
	return next.Authorization, nil
}

// renew reads the answer itself, since DeerFlow lets an entry rename its fields.
func (i *issued) renew(ctx context.Context, o *extensions.OAuth) error {
	form := url.Values{}
	for name, value := range o.ExtraParams {
		form.Set(name, value)
	}
	own := map[string]string{"grant_type": o.GrantType, "scope": o.Scope, "audience": o.Audience, "client_id": o.ClientID, "client_secret": o.ClientSecret}
	if o.GrantType == extensions.GrantRefresh {
		own["refresh_token"] = i.RefreshToken
	}
	for name, value := range own {
		if value != "" {
			form.Set(name, value)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.TokenURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}}
	resp, err := credentials.NewHTTPClient(nil).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var answer map[string]any
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&answer) // What is not JSON has no token.
	text := func(field string) string {
		value, _ := answer[field].(string)
		return value
	}
	if resp.StatusCode/100 != 2 || text(o.TokenField) == "" {
		return credentials.Refusal(resp.StatusCode, text("error"))
	}
	seconds, err := strconv.ParseFloat(fmt.Sprint(answer[o.ExpiresInField]), 64)
	if err != nil || !(seconds > 0 && seconds < 1e9) {
		seconds = 3600
	}
	kind := cmp.Or(text(o.TokenTypeField), o.DefaultTokenType)
	if strings.EqualFold(kind, "Bearer") {
		kind = "Bearer"
	}
	i.Authorization, i.RefreshToken = kind+" "+text(o.TokenField), cmp.Or(text("refresh_token"), i.RefreshToken)
	i.RefreshAt = time.Now().Add(time.Duration((seconds - min(max(o.RefreshSkew, 0), seconds/2)) * float64(time.Second)))
	return nil
}

package app

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/contention/keyrate"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// DefaultListen is where a server listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:2026"

var (
	// ErrNoWebhook is every reason for which a URL leads to no handler.
	ErrNoWebhook = errors.New("there is no such webhook")
	// ErrBadSignature means that a webhook's request is not signed with its secret, or that there is none yet.
	ErrBadSignature = errors.New("the request's signature is missing or wrong")
)

// Each gateway takes requests at these rates: for one URL, and from one client for URLs that lead nowhere.
var (
	webhookRate = keyrate.Rate{Burst: 100, Every: 100 * time.Millisecond}
	missRate    = keyrate.Rate{Burst: 30, Every: time.Second}
)

type webhookLimits struct {
	urls   keyrate.Limiter[string]
	misses keyrate.Limiter[netip.Prefix]
}

// WebhookFlood refuses a request that is over one of those rates.
type WebhookFlood struct{ keyrate.Refusal }

func (*WebhookFlood) Error() string { return "too many requests" }

type originKey struct{}

// WithOrigin notes the site as a signed-in user sees it, such as "http://192.0.2.1:2026", for the URLs that they are given.
func WithOrigin(ctx context.Context, origin string) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// SetAddress says where this process listens, as such an origin.
func (a *App) SetAddress(origin string) { a.background.address.Store(&origin) }

// BaseURL is the best that is known of the server's address. The public one comes first, since a user may have come by one that others can't reach.
func (a *App) BaseURL(ctx context.Context) string {
	if public := a.Config.Server.Edge.URL; public != nil {
		return public.String()
	}
	if origin, ok := ctx.Value(originKey{}).(string); ok {
		return origin
	}
	if address := a.background.address.Load(); address != nil {
		return *address
	}
	return "http://" + DefaultListen
}

const webhookPurpose = "webhook"

// webhookToken holds the user's id, the nonce and their MAC. So a forged one is known without reading
// the database, and the database alone gives none.
func webhookToken(key []byte, c hostfuncs.Caller, handler, nonce string) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%q %q %q %q", c.Namespace, c.UserID, handler, nonce)
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(c.UserID)) + "." + nonce + "." + encode(mac.Sum(nil)[:18])
}

func (a *App) webhookURL(ctx context.Context, c hostfuncs.Caller, handler, nonce string) (string, error) {
	keys, err := a.Vault.Derive(webhookPurpose)
	if err != nil {
		return "", err
	}
	return strings.Join([]string{a.BaseURL(ctx), "api/webhooks", c.Namespace, handler, webhookToken(keys[0], c, handler, nonce)}, "/"), nil
}

// WebhookURL gives a user's URL for one of a plugin's webhooks, or "" if they have none.
func (a *App) WebhookURL(ctx context.Context, p *runtime.Plugin, userID, handler string) (string, error) {
	nonce, err := p.Records(userID).Webhook(ctx, handler)
	if nonce == "" {
		return "", err
	}
	return a.webhookURL(ctx, hostfuncs.Caller{Namespace: p.Contribution().Namespace, UserID: userID}, handler, nonce)
}

// Webhook is the handler and the user that a URL leads to.
type Webhook struct {
	hostfuncs.Caller
	plugin  *runtime.Plugin
	handler *bundle.Handler
}

// FindWebhook follows the parts of a URL for a client, or gives ErrNoWebhook or a *WebhookFlood.
// Misses never count against a URL that works, so senders behind one proxy can't shut each other out.
func (a *App) FindWebhook(ctx context.Context, client netip.Addr, namespace, handler, token string) (*Webhook, error) {
	hook, err := a.findWebhook(ctx, namespace, handler, token)
	if errors.Is(err, ErrNoWebhook) {
		network, _ := client.Prefix(min(client.BitLen(), 64)) // One IPv6 client has a whole /64.
		if refusal := a.background.webhooks.misses.Take(network, missRate, time.Now()); refusal != nil {
			return nil, &WebhookFlood{*refusal}
		}
	}
	return hook, err
}

func (a *App) findWebhook(ctx context.Context, namespace, handler, token string) (*Webhook, error) {
	p, found := a.Registry.Plugin(namespace)
	if !found || !p.Contribution().Enabled || !p.Allowed().Webhooks {
		return nil, ErrNoWebhook
	}
	user, rest, _ := strings.Cut(token, ".")
	nonce, _, _ := strings.Cut(rest, ".")
	userID, _ := base64.RawURLEncoding.DecodeString(user) // What is malformed matches no token.
	hook := &Webhook{Caller: hostfuncs.Caller{Namespace: namespace, UserID: string(userID)}}
	keys, err := a.Vault.Derive(webhookPurpose)
	if err != nil {
		return nil, err
	}
	signed := func(key []byte) bool {
		return hmac.Equal([]byte(token), []byte(webhookToken(key, hook.Caller, handler, nonce)))
	}
	if !slices.ContainsFunc(keys, signed) {
		return nil, ErrNoWebhook
	}
	if refusal := a.background.webhooks.urls.Take(token, webhookRate, time.Now()); refusal != nil {
		return nil, &WebhookFlood{*refusal}
	}
	current, nonceErr := p.Records(hook.UserID).Webhook(ctx, handler)
	off, offErr := a.Store.SwitchedOff(ctx, hook.UserID, namespace)
	if err := errors.Join(nonceErr, offErr); err != nil {
		return nil, fmt.Errorf("%w: %w", runtime.ErrUnavailable, err)
	} else if current == "" || current != nonce || off[namespace] {
		return nil, ErrNoWebhook
	}
	hook.plugin, hook.handler = p, p.Contribution().Handler(bundle.Webhook, handler)
	return hook, nil
}

// CallWebhook checks a request's signature, if the handler asks for that, and has it answer.
func (a *App) CallWebhook(ctx context.Context, hook *Webhook, method string, query url.Values, header http.Header, body []byte) (bundle.WebhookAnswer, error) {
	if verify := hook.handler.Verify; verify != nil {
		key, err := a.signingKey(ctx, hook, verify.Secret)
		if err != nil && !errors.Is(err, hostfuncs.ErrNotFound) {
			return bundle.WebhookAnswer{}, fmt.Errorf("%w: %w", runtime.ErrUnavailable, err)
		} else if !verify.Accepts(key, header, body) {
			return bundle.WebhookAnswer{}, ErrBadSignature
		}
	}
	result, err := a.Registry.Call(ctx, runtime.Call{
		Kind: bundle.Webhook, Namespace: hook.Namespace, Name: hook.handler.Name,
		Input: bundle.WebhookInput(method, query, header, body), Principal: identity.Principal{UserID: hook.UserID},
	})
	if err != nil {
		return bundle.WebhookAnswer{}, err
	}
	return bundle.ReadWebhookAnswer(result)
}

// signingKey gives "" for a secret that is not granted. The operator's never stands in for one that is asked of the user.
func (a *App) signingKey(ctx context.Context, hook *Webhook, name string) (string, error) {
	if _, isUsers := hook.plugin.Contribution().Permissions.UserSecrets[name]; !isUsers {
		return hook.plugin.Grant().Secrets[name].Value, nil
	}
	secret, isGranted := hook.plugin.Allowed().UserSecrets[name]
	if !isGranted {
		return "", nil
	}
	secret.Hosts = nil // It is sent nowhere, so a host that the user has yet to allow does not withhold it.
	return a.userSecret(ctx, hook.Caller, name, secret)
}

package hostfuncs

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// userSecretRule is a user secret that is granted, whether or not the plugin asks for it.
type userSecretRule struct {
	UserSecret
	granted, asked hostrule.Rules
}

func (r userSecretRule) mayGoTo(to destination) bool {
	return r.asked.Cover(to.Rule) && mayReceive(r.granted, to)
}

// ownKey is one of the caller's secrets at one destination. The service is asked about each destination,
// since a user has agreed only to the hosts that they were shown.
type ownKey struct {
	name string
	to   destination
}

// ownSecret is what the service gave for an ownKey: a secret, or why there is none.
type ownSecret struct {
	secret *secret
	absent error
}

// loadOwn gets those of the caller's secrets that a destination could receive or echo, and no others.
func (x *exchange) loadOwn(ctx context.Context, to destination) error {
	for _, name := range slices.Sorted(maps.Keys(x.network.userSecrets)) {
		rule, key := x.network.userSecrets[name], ownKey{name, to}
		covering := slices.IndexFunc(rule.granted, func(r hostrule.Rule) bool { return hostrule.Rules{r}.CoverAnyPort(to.Rule) })
		if _, loaded := x.own[key]; loaded || covering < 0 {
			continue
		}
		known := to.Rule
		if !rule.granted.Cover(known) { // It was sent to another port of this host.
			known.Port = rule.granted[covering].Port
		}
		rule.Hosts = []string{known.String()}
		value, err := x.session.host.services.UserSecret(ctx, x.session.caller(), name, rule.UserSecret)
		switch {
		case errors.Is(err, ErrNotFound):
			x.own[key] = ownSecret{absent: errorf(statusNotFound, "the user's secret %s is needed (%v); the user can add it on the plugin's card", name, err)}
		case err != nil: // The request is not made, since an echo could not be blanked.
			return x.session.serviceError(ctx, "the user's secret "+name, err)
		default:
			x.own[key] = ownSecret{secret: &secret{name: name, value: value, forms: formsOf(value), isUsers: true}}
			x.expose(x.own[key].secret)
		}
	}
	return nil
}

// renewOwn replaces the OAuth tokens that the destination has just turned away, and reports whether any is new.
// The old ones stay exposed, so the answer to them is still blanked if it has to stand.
func (x *exchange) renewOwn(ctx context.Context) (renewed bool) {
	rejected := x.session.host.services.TokenRejected
	for name, rule := range x.network.userSecrets {
		key := ownKey{name, x.to}
		old := x.own[key].secret
		if rejected == nil || rule.OAuth == nil || !slices.Contains(x.sent, old) || rejected(ctx, x.session.caller(), name, old.value) != nil {
			continue
		}
		delete(x.own, key)
		if x.loadOwn(ctx, x.to) != nil || x.own[key].secret == nil {
			return false
		}
		fresh := x.own[key].secret
		if slices.Contains(x.inQuery, old) {
			x.inQuery = append(x.inQuery, fresh)
			x.url.RawQuery = strings.ReplaceAll(x.url.RawQuery, url.QueryEscape(old.value), url.QueryEscape(fresh.value))
		}
		renewed = renewed || fresh.value != old.value
	}
	return renewed
}

// ownSecretFor finds the caller's secret for a placeholder, if it may go to the destination.
func (x *exchange) ownSecretFor(name string, to destination) (*secret, error) {
	asked := x.network.askedUserSecrets[name]
	switch own := x.own[ownKey{name, to}]; {
	case !hostrule.ParseAll(asked.Hosts).Cover(to.Rule):
		return nil, notAsked("sending the secret " + name + " to " + to.String())
	case !x.network.userSecrets[name].mayGoTo(to):
		need := Permissions{UserSecrets: map[string]UserSecret{name: {Hosts: []string{to.String()}}}}
		return nil, notGranted("sending the secret "+name+" to "+to.String(), need)
	default:
		return own.secret, own.absent
	}
}

package hostfuncs

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs/internal/hostrule"
)

// maxPlaceholders bounds how much a query or a header's value grows when it is filled in.
const maxPlaceholders = 4

var (
	placeholder = regexp.MustCompile(`\{\{secret:([^{}]{0,64})\}\}`)
	// queryPlaceholder also matches one that a URL library has escaped.
	queryPlaceholder = regexp.MustCompile(`(?:\{|%7[Bb]){2}secret(?::|%3[Aa])([^{}%&]{0,64})(?:\}|%7[Dd]){2}`)
	// openEscape would swallow the start of a secret, and its echo would not be recognised.
	openEscape = regexp.MustCompile(`%[0-9A-Fa-f]?` + queryPlaceholder.String())
)

type secret struct {
	name, value string
	hosts       hostrule.Rules
	forms       []string // the ways in which a server might write the value
	isUsers     bool     // A user's has no hosts of its own: the exchange knows where it may go.
}

func newSecret(name string, granted Secret) *secret {
	return &secret{name: name, value: granted.Value, hosts: hostrule.ParseAll(granted.Hosts), forms: formsOf(granted.Value)}
}

func (s *secret) mayGoTo(to destination) bool { return mayReceive(s.hosts, to) }

// mayReceive keeps a guest from sending a secret in the clear by writing http:// for https://.
func mayReceive(granted hostrule.Rules, to destination) bool {
	return slices.ContainsFunc(granted, func(r hostrule.Rule) bool {
		return r.Covers(to.Rule) && (to.secure || r.Port != 0 && r.Port != 443 || r.Addrs.IsValid() || r.Name == "localhost")
	})
}

// secretFor finds the secret of a placeholder, if it may go to the destination.
func (x *exchange) secretFor(name string, to destination) (*secret, error) {
	n := x.network
	if _, isUsers := n.askedUserSecrets[name]; isUsers {
		return x.ownSecretFor(name, to)
	}
	grantable := n.cannotAsk && Permissions{Secrets: []string{name}}.Validate() == nil
	if !grantable && !slices.Contains(n.askedSecrets, name) {
		return nil, notAsked("the secret " + strings.ToValidUTF8(name, "?"))
	}
	i := slices.IndexFunc(n.secrets, func(s *secret) bool { return s.name == name })
	if i < 0 || !n.secrets[i].mayGoTo(to) {
		need := Permissions{Secrets: []string{name}, HTTP: []string{to.String()}}
		return nil, notGranted("sending the secret "+name+" to "+to.String(), need)
	}
	return n.secrets[i], nil
}

// fill replaces the placeholders in text, and lists their secrets.
func (x *exchange) fill(text string, pattern *regexp.Regexp, escape func(string) string) (filled string, used []*secret, err error) {
	filled = pattern.ReplaceAllStringFunc(text, func(match string) string {
		found, denial := x.secretFor(pattern.FindStringSubmatch(match)[1], x.to)
		if denial == nil && len(used) == maxPlaceholders {
			denial = errorf(statusLimit, "a value is over the limit of %d secrets", maxPlaceholders)
		}
		err = cmp.Or(err, denial)
		if err != nil {
			return ""
		}
		used, x.sent = append(used, found), append(x.sent, found)
		return escape(found.value)
	})
	return filled, used, err
}

func (x *exchange) fillQuery() (err error) {
	if openEscape.MatchString(x.url.RawQuery) {
		return errorf(statusInvalid, "a secret goes in the query as a value of its own, and not after a %%")
	}
	x.url.RawQuery, x.inQuery, err = x.fill(x.url.RawQuery, queryPlaceholder, url.QueryEscape)
	return err
}

// fillHeader gives the header of the next hop, and notes the secrets that its host may know.
func (x *exchange) fillHeader() (http.Header, error) {
	header := x.header.Clone()
	for name, values := range header {
		for i := range values {
			var err error
			values[i], err = x.fillField(name, values[i])
			if err != nil {
				return nil, err
			}
		}
	}
	// A host may show what an earlier request sent it, so every request to it counts.
	for _, s := range x.network.secrets {
		if s.hosts.CoverAnyPort(x.to.Rule) {
			x.expose(s)
		}
	}
	if len(x.exposed) > 0 {
		// These would let a guest read an echo a slice at a time, or in UTF-16.
		for _, name := range []string{"Range", "If-Range", "Accept-Charset"} {
			header.Del(name)
		}
	}
	return header, nil
}

// fillField also looks inside the credentials of Basic authentication, which a client has put in base64.
func (x *exchange) fillField(name, value string) (string, error) {
	if credentials, isBasic := basicCredentials(name, value); isBasic && placeholder.MatchString(credentials) {
		filled, _, err := x.fill(credentials, placeholder, strings.Clone)
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(filled)), err
	}
	filled, _, err := x.fill(value, placeholder, strings.Clone)
	return filled, err
}

// basicCredentials also takes base64 that is unpadded or meant for URLs, as hand-made headers often have.
func basicCredentials(name, value string) (credentials string, isBasic bool) {
	scheme, encoded, _ := strings.Cut(value, " ")
	if !strings.EqualFold(name, "Authorization") || !strings.EqualFold(scheme, "Basic") {
		return "", false
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.Trim(encoded, " =\r\n")))
	return string(decoded), err == nil
}

// keepSecretsFrom prepares a redirect. A header with a secret that may not go
// there is left out. A secret in the query may be in the new URL, in any form,
// so that redirect is refused.
func (x *exchange) keepSecretsFrom(to destination, location string) error {
	for _, s := range x.exposed {
		mayGo := s.mayGoTo(to)
		if s.isUsers {
			_, denial := x.ownSecretFor(s.name, to)
			mayGo = denial == nil
		}
		if mayGo {
			continue
		}
		if slices.Contains(x.inQuery, s) || s.appearsIn(location) {
			return errorf(statusDenied, "a redirect from %s is denied: it could take the secret %s to a host that may not have it", x.to, s.name)
		}
		for name, values := range x.header {
			if strings.Contains(strings.Join(values, " "), "{{secret:"+s.name+"}}") {
				delete(x.header, name)
			}
		}
	}
	return nil
}

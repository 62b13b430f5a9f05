package install

import (
	"errors"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

// oauthClient is the operator's registration with the provider of one user secret. As with
// a secretGrant, the variable that holds its secret is never guessed. A public client has none.
type oauthClient struct{ name, id, variable string }

func parseOAuthClient(file *config.PluginFile, flag string) (oauthClient, error) {
	name, rest, _ := strings.Cut(flag, "=")
	id, variable, _ := strings.Cut(rest, ",")
	client := oauthClient{name, strings.TrimSpace(id), strings.TrimPrefix(strings.TrimSpace(variable), "$")}
	if client.id == "" {
		return client, errors.New("write NAME=CLIENT_ID,VARIABLE, where VARIABLE holds the client's secret, or NAME=CLIENT_ID for a public client")
	}
	return client, client.check(file)
}

func (c oauthClient) check(file *config.PluginFile) error {
	if c.variable == "" {
		return nil
	}
	return checkVariable(file, c.variable)
}

// askForOAuthClient asks until the answers will do. With no id, there is no client.
func askForOAuthClient(operator Operator, file *config.PluginFile, name string) (client oauthClient, err error) {
	client.name = name
	client.id, err = operator.Ask(fmt.Sprintf("OAuth client ID for %s (with none, each user pastes a token):", name))
	for client.id != "" && err == nil {
		client.variable, err = operator.Ask("Name of the environment variable that holds the client's secret (Enter for none):")
		client.variable = strings.TrimPrefix(client.variable, "$")
		problem := client.check(file)
		if problem == nil {
			break
		}
		operator.Tell("%v", problem)
	}
	return client, err
}

// changes pin the provider's addresses, as the operator was shown them, beside the client.
// The secret of the client that it replaces, if any, must not go to those.
func (c oauthClient) changes(provider, replaced *hostfuncs.OAuth) []config.Change {
	setting := func(key string, value any) config.Change {
		return config.Setting(value, "grant", "user_secrets", c.name, "oauth", key)
	}
	changes := []config.Change{
		setting("authorize_url", provider.AuthorizeURL), setting("token_url", provider.TokenURL),
		setting("scopes", listOf(provider.Scopes)), setting("client_id", c.id),
	}
	if c.variable != "" {
		changes = append(changes, setting("client_secret", "$"+c.variable))
	} else if replaced != nil {
		changes = append(changes, setting("client_secret", ""))
	}
	return changes
}

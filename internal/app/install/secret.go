package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

// secretGrant says where a secret's value comes from, and where it may go.
//
// The variable is never guessed from the secret's name: a plugin chooses that name and
// its hosts, and could so ask for the model's own key. No error repeats the variable,
// in case the operator has pasted the value.
type secretGrant struct {
	name, variable string
	hosts          []string
}

func parseSecret(file *config.PluginFile, flag string) (secretGrant, error) {
	name, rest, hasVariable := strings.Cut(flag, "=")
	variable, hosts, hasHosts := strings.Cut(rest, "@")
	if !hasVariable || !hasHosts {
		return secretGrant{}, errors.New("write NAME=VARIABLE@HOST, such as github_token=GITHUB_TOKEN@api.github.com")
	}
	secret := secretGrant{name, strings.TrimPrefix(variable, "$"), splitHosts(hosts)}
	if err := checkVariable(file, secret.variable); err != nil {
		return secret, err
	}
	return secret, secret.checkHosts()
}

// askForSecret asks until the answers will do. With no variable, the secret is withheld.
func askForSecret(operator Operator, file *config.PluginFile, name string, askedHosts []string) (secretGrant, error) {
	secret := secretGrant{name: name}
	for {
		answer, err := operator.Ask(fmt.Sprintf("Name of the environment variable that holds %s (Enter withholds it):", name))
		if err != nil || answer == "" {
			return secretGrant{}, err
		}
		secret.variable = strings.TrimPrefix(answer, "$")
		err = checkVariable(file, secret.variable)
		if err == nil {
			break
		}
		operator.Tell("%v", err)
	}
	offered := slices.DeleteFunc(slices.Clone(askedHosts), func(host string) bool {
		return secretGrant{name: name, hosts: []string{host}}.checkHosts() != nil
	})
	for {
		answer, err := operator.Ask(fmt.Sprintf("Hosts that may receive %s [%s]:", name, strings.Join(offered, ", ")))
		if err != nil {
			return secretGrant{}, err
		}
		secret.hosts = splitHosts(answer)
		if answer == "" {
			secret.hosts = offered
		}
		err = secret.checkHosts()
		if err == nil {
			return secret, nil
		}
		operator.Tell("%v", err)
	}
}

// checkVariable takes a name that has no value here only in capitals, since many
// tokens would pass for a name otherwise, and be written to the configuration.
func checkVariable(file *config.PluginFile, name string) error {
	_, isSet, err := file.Variable(name)
	if err == nil && !isSet && name != strings.ToUpper(name) {
		err = errors.New("there is no such variable")
	}
	if err != nil {
		return fmt.Errorf("%w; give the variable's name, such as API_TOKEN, and not its value", err)
	}
	return nil
}

func splitHosts(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (s secretGrant) checkHosts() error {
	return hostfuncs.Grant{Secrets: map[string]hostfuncs.Secret{s.name: {Value: "any", Hosts: s.hosts}}}.Validate()
}

func (s secretGrant) changes() []config.Change {
	return []config.Change{
		config.Setting("$"+s.variable, "grant", "secrets", s.name, "value"),
		config.Setting(listOf(s.hosts), "grant", "secrets", s.name, "hosts"),
	}
}

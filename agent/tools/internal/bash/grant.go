package bash

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// checkGrant refuses a grant that would not do what it says.
func (o Options) checkGrant() error {
	others := o.Grant.Permissions()
	others.HTTP, others.Secrets = nil, nil
	switch g := o.Grant; {
	case !others.IsEmpty():
		return errors.New("the shell's grant has only http and secrets")
	case o.Provider != "" && o.Provider != Wasm && len(g.HTTP)+len(g.Secrets) > 0:
		return errors.New("a grant is for the wasm provider; no other can keep a command to some hosts, or a secret from it")
	case len(g.HTTP) == 0 && len(g.Secrets) > 0:
		return errors.New("the grant has secrets but no http; list their hosts there too")
	}
	for name := range o.Grant.Secrets {
		if _, isSet := o.Env[name]; isSet {
			return fmt.Errorf("%s is both a secret and in the environment, where the model can read it; take it out of the environment", name)
		}
	}
	return o.Grant.Validate()
}

// guestGrant is the operator's, with the conversation's files.
func (o Options) guestGrant() hostfuncs.Grant {
	grant := o.Grant
	grant.Files = hostfuncs.FilesWrite
	return grant
}

// guestConfig tells the guest what to ask for.
func (o Options) guestConfig() map[string]any {
	return map[string]any{"network": len(o.Grant.HTTP) > 0, "secrets": o.secretNames()}
}

// guestEnv has a variable for each secret, which holds its placeholder.
func (o Options) guestEnv() []string {
	added := map[string]string{}
	maps.Copy(added, o.Env)
	for name := range o.Grant.Secrets {
		added[name] = "{{secret:" + name + "}}"
	}
	return sandboxEnv(added)
}

func (o Options) secretNames() []string { return slices.Sorted(maps.Keys(o.Grant.Secrets)) }

// describeNetwork tells the model where it may go, and with what.
func (o Options) describeNetwork() string {
	if len(o.Grant.HTTP) == 0 {
		return "There is no network."
	}
	hosts := slices.Clone(o.Grant.HTTP)
	if i := slices.Index(hosts, "*"); i >= 0 {
		hosts[i] = "any public host"
	}
	text := "The network is HTTP only, to: " + strings.Join(hosts, ", ") + ". A call may make 100 requests, of up to 8 MiB each way."
	if len(o.Grant.Secrets) == 0 {
		return text
	}
	var secrets []string
	for _, name := range o.secretNames() {
		secrets = append(secrets, fmt.Sprintf("$%s (for %s)", name, strings.Join(o.Grant.Secrets[name].Hosts, ", ")))
	}
	return text + " These hold placeholders, which become the real secrets when sent in a header or a query: " + strings.Join(secrets, ", ") + "."
}

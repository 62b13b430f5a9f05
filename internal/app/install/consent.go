package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var errDeclined = errors.New("nothing was installed")

// consent shows the plugin, gets the operator's agreement where it is needed, and
// gives the changes to the record's grant.
func (in *Installation) consent() ([]config.Change, error) {
	c, wanted := in.plugin.Contribution(), in.wanted()
	for _, secret := range in.secrets {
		if !c.TakesGrant && !slices.Contains(c.Permissions.Secrets, secret.name) {
			return nil, fmt.Errorf("--secret: %s asks for no secret %q; it asks for %s", c.Namespace, secret.name, cmp.Or(strings.Join(c.Permissions.Secrets, ", "), "none"))
		}
	}
	for _, client := range in.clients {
		if c.Permissions.UserSecrets[client.name].OAuth == nil {
			return nil, fmt.Errorf("--oauth: %s connects no account called %q", c.Namespace, client.name)
		}
	}
	mustAsk, err := in.show(wanted)
	if err != nil {
		return nil, err
	}
	if mustAsk && !in.Yes {
		if !in.operator.Present() {
			return nil, fmt.Errorf("%w: there is no terminal to ask on; --yes agrees to the above", errDeclined)
		}
		if err := in.interview(wanted); err != nil {
			return nil, err
		}
	}
	in.tellWhatIsLacking(wanted)
	changes := grantChanges(wanted, in.plugin.Grant())
	for _, secret := range in.secrets {
		changes = append(changes, secret.changes()...)
	}
	for _, client := range in.clients {
		changes = append(changes, client.changes(c.Permissions.UserSecrets[client.name].OAuth, in.plugin.Grant().UserSecrets[client.name].OAuth)...)
	}
	return changes, nil
}

// wanted is what installing adds to the grant. What the old version asked for too
// and the operator withheld stays withheld, and a grant in --plugin-config is the last word.
func (in *Installation) wanted() hostfuncs.Permissions {
	if in.hasGrant {
		return hostfuncs.Permissions{}
	}
	var decided hostfuncs.Permissions
	if in.samePublisher() {
		decided = in.old.declared.Permissions
	}
	wanted := in.plugin.Grant().With(decided).Lacks(in.plugin.Contribution().Permissions)
	wanted.Secrets = slices.DeleteFunc(wanted.Secrets, func(name string) bool { return slices.Contains(decided.Secrets, name) })
	return wanted
}

// show reports whether the operator has anything to decide.
func (in *Installation) show(wanted hostfuncs.Permissions) (mustAsk bool, err error) {
	c, signature := in.plugin.Contribution(), "none"
	if err := in.operator.ShowOffer(c); err != nil {
		return false, err
	}
	if key := in.plugin.Signer(); key != nil && len(in.file.TrustedKeys) > 0 {
		signature = bundle.FormatKey(key) + " (in trusted_keys)"
	} else if key != nil {
		signature = bundle.FormatKey(key) + " (anyone can sign: compare it with the publisher's key)"
	}
	if leak := describeLeak(c.Permissions); leak != "" {
		in.operator.Tell("%s", leak)
	}
	in.operator.Tell("")
	in.operator.Tell("Source:    %s", in.origin)
	in.operator.Tell("Digest:    %s", bundle.Digest(in.zip))
	in.operator.Tell("Signature: %s", signature)
	if in.hasGrant {
		in.operator.Tell("Grant:     %s (from %s)", in.given.Grant.Allowed(c.Permissions), in.SettingsFile)
	}
	in.operator.Tell("")
	if in.old == nil {
		return true, nil
	}

	in.operator.Tell("It replaces %s.", strings.TrimSpace(fmt.Sprintf("%s %.40s", in.old.Name, in.old.declared.Version)))
	surprises, more := in.surprises(), DescribePermissions(wanted)
	for _, surprise := range surprises {
		in.operator.Tell("%s", surprise)
	}
	if len(more) > 0 {
		in.operator.Tell("It wants more than that version has. New permissions:")
	}
	for _, line := range more {
		in.operator.Tell("  + %s", line)
	}
	return len(surprises)+len(more)+len(in.clients) > 0, nil
}

func (in *Installation) interview(wanted hostfuncs.Permissions) error {
	answer, err := in.operator.Ask("Install it? [y/N]")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return errDeclined
	}
	for _, name := range wanted.Secrets {
		if in.grantsSecret(name) {
			continue
		}
		secret, err := askForSecret(in.operator, in.file, name, in.plugin.Contribution().Permissions.HTTP)
		if err != nil {
			return errDeclined
		}
		if secret.variable != "" {
			in.secrets = append(in.secrets, secret)
		}
	}
	for _, name := range in.withoutClient(wanted) {
		client, err := askForOAuthClient(in.operator, in.file, name)
		if err != nil {
			return errDeclined
		}
		if client.id != "" {
			in.clients = append(in.clients, client)
		}
	}
	return nil
}

// withoutClient names the accounts among p that users could connect, if the operator gave an OAuth client.
func (in *Installation) withoutClient(p hostfuncs.Permissions) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.UserSecrets)), func(name string) bool {
		return p.UserSecrets[name].OAuth == nil || in.plugin.Grant().UserSecrets[name].OAuth != nil ||
			slices.ContainsFunc(in.clients, func(c oauthClient) bool { return c.name == name })
	})
}

func (in *Installation) grantsSecret(name string) bool {
	return slices.ContainsFunc(in.secrets, func(s secretGrant) bool { return s.name == name })
}

func (in *Installation) tellWhatIsLacking(wanted hostfuncs.Permissions) {
	asked := in.plugin.Contribution().Permissions
	lacking := in.plugin.Grant().With(wanted).Lacks(asked)
	for _, name := range in.withoutClient(asked) {
		in.operator.Tell("There is no OAuth client for %s, so each user must paste a token. To give one, install again with --oauth %[1]s=CLIENT_ID,VARIABLE.", name)
	}
	for _, name := range slices.DeleteFunc(lacking.Secrets, in.grantsSecret) {
		in.operator.Tell("The secret %s is not granted. To grant it, install again with --secret %[1]s=VARIABLE@HOST.", name)
	}
	lacking.Secrets = nil
	maps.DeleteFunc(lacking.UserSecrets, func(name string, _ hostfuncs.UserSecret) bool {
		_, isWanted := wanted.UserSecrets[name]
		return isWanted
	})
	if !lacking.IsEmpty() {
		in.operator.Tell("Asked for, and still withheld: %s.", lacking)
	}
	for _, secret := range in.secrets {
		in.tellIfUnset(secret.variable)
	}
	for _, client := range in.clients {
		in.tellIfUnset(client.variable)
	}
}

func (in *Installation) tellIfUnset(variable string) {
	if value, _, _ := in.file.Variable(variable); variable != "" && value == "" {
		in.operator.Tell("%s has no value here. The server will not start or reload until its environment, or the .env beside %s, has one.", variable, in.file.Path)
	}
}

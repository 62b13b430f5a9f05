package install

import (
	"cmp"
	"errors"
	"fmt"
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
	mustAsk, err := in.show(wanted)
	if err != nil {
		return nil, err
	}
	if mustAsk && !in.Yes {
		if !in.operator.Present() {
			return nil, fmt.Errorf("%w: there is no terminal to ask on; --yes agrees to the above", errDeclined)
		}
		if err := in.interview(wanted.Secrets); err != nil {
			return nil, err
		}
	}
	in.tellWhatIsLacking(wanted)
	return in.grantChanges(wanted), nil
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
	wanted := notGranted(in.plugin.Contribution().Permissions, in.plugin.Grant().With(decided))
	wanted.Secrets = slices.DeleteFunc(wanted.Secrets, func(name string) bool { return slices.Contains(decided.Secrets, name) })
	return wanted
}

// notGranted is the part of asked that grant does not give.
func notGranted(asked hostfuncs.Permissions, grant hostfuncs.Grant) (missing hostfuncs.Permissions) {
	full := grant.With(asked)
	missing.HTTP, missing.SharedStorage = full.HTTP[len(grant.HTTP):], full.SharedStorage != grant.SharedStorage
	if full.Files != grant.Files {
		missing.Files = full.Files
	}
	for _, name := range asked.Secrets {
		if _, has := grant.Secrets[name]; !has {
			missing.Secrets = append(missing.Secrets, name)
		}
	}
	return missing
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
	return len(surprises)+len(more) > 0, nil
}

func (in *Installation) interview(secrets []string) error {
	answer, err := in.operator.Ask("Install it? [y/N]")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return errDeclined
	}
	for _, name := range secrets {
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
	return nil
}

func (in *Installation) grantsSecret(name string) bool {
	return slices.ContainsFunc(in.secrets, func(s secretGrant) bool { return s.name == name })
}

func (in *Installation) tellWhatIsLacking(wanted hostfuncs.Permissions) {
	lacking := notGranted(in.plugin.Contribution().Permissions, in.plugin.Grant().With(wanted))
	for _, name := range slices.DeleteFunc(lacking.Secrets, in.grantsSecret) {
		in.operator.Tell("The secret %s is not granted. To grant it, install again with --secret %[1]s=VARIABLE@HOST.", name)
	}
	lacking.Secrets = nil
	if len(DescribePermissions(lacking)) > 0 {
		in.operator.Tell("Asked for, and still withheld: %s.", lacking)
	}
	for _, secret := range in.secrets {
		if value, _, _ := in.file.Variable(secret.variable); value == "" {
			in.operator.Tell("%s has no value here. The server will not start or reload until its environment, or the .env beside %s, has one.", secret.variable, in.file.Path)
		}
	}
}

func (in *Installation) grantChanges(wanted hostfuncs.Permissions) (changes []config.Change) {
	for _, host := range wanted.HTTP {
		changes = append(changes, config.Change{Keys: []string{"grant", "http"}, Value: host, Append: true})
	}
	for _, secret := range in.secrets {
		changes = append(changes, secret.changes()...)
	}
	if wanted.Files != "" {
		changes = append(changes, config.Setting(string(wanted.Files), "grant", "files"))
	}
	if wanted.SharedStorage {
		changes = append(changes, config.Setting(true, "grant", "shared_storage"))
	}
	return changes
}

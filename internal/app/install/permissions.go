package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/config"
)

var hookPowers = map[hostfuncs.HookPoint]string{
	hostfuncs.BeforeModel: "Read and change all that is sent to the model, in every conversation",
	hostfuncs.BeforeTool:  "Read, change and refuse every call of a tool, within the guardrails",
	hostfuncs.AfterTool:   "Read every call of a tool, and read and change its result",
	hostfuncs.AfterRun:    "Read the messages of every run, once it has ended",
}

// DescribePermissions says what a plugin could do with p, a sentence for each
// permission, for the person who decides whether to grant it.
func DescribePermissions(p hostfuncs.Permissions) (lines []string) {
	say := func(applies bool, line string) {
		if applies {
			lines = append(lines, line)
		}
	}
	hosts := slices.DeleteFunc(slices.Clone(p.HTTP), func(host string) bool { return host == "*" })
	say(len(hosts) < len(p.HTTP), "Send requests, with any data that it sees, to any public host")
	say(len(hosts) > 0, "Send requests, with any data that it sees, to "+strings.Join(hosts, ", "))
	for _, name := range p.Secrets {
		say(true, "Use the secret "+name+" in its requests, without being able to read it")
	}
	for _, name := range slices.Sorted(maps.Keys(p.UserSecrets)) {
		say(true, describeUserSecret(name, p.UserSecrets[name]))
	}
	say(p.Files == hostfuncs.FilesRead, "Read the skills, and the files of a conversation in which its tools are called")
	say(p.Files == hostfuncs.FilesWrite, "Read the skills, and read, change and delete the files of a conversation in which its tools are called")
	say(p.SharedStorage, "Keep data common to all users, and so show one user's data to another")
	for _, point := range p.Hooks {
		say(true, hookPowers[point])
	}
	say(p.Jobs, "Run in the background for a user, at times that it chooses")
	say(p.Webhooks, "Give a user a URL at which anyone who has it can call the plugin as that user, and read its answer")
	say(p.Model, fmt.Sprintf("Use a model at your cost: by default the first, for %s tokens a day for each user", humanize.Comma(hostfuncs.ModelGrant{}.Budget())))
	say(p.Threads == hostfuncs.ThreadsRead, "Read all of a user's conversations and their outputs")
	say(p.Threads == hostfuncs.ThreadsRun, "Read all of a user's conversations and their outputs, and have the agent work for them, with all of its tools, at your cost")
	return lines
}

func describeUserSecret(name string, secret hostfuncs.UserSecret) string {
	hosts := strings.Join(secret.Hosts, ", ")
	switch o := secret.OAuth; {
	case o != nil:
		return fmt.Sprintf("Have each user connect an account (%s) at %s, with tokens from %s and the scopes [%s], and act as them at %s",
			name, o.AuthorizeURL, o.TokenURL, strings.Join(o.Scopes, " "), hosts)
	case hosts == "":
		return "Ask each user for a secret, " + name + ", which it can neither read nor send"
	}
	return "Ask each user for a secret, " + name + ", and send it to " + hosts + " without being able to read it"
}

// describeLeak warns of the powers that are worse together than apart, or gives "".
func describeLeak(p hostfuncs.Permissions) string {
	if len(p.Hooks) == 0 && p.Threads == "" {
		return ""
	}
	switch {
	case len(p.HTTP) > 0:
		return "Together, these let it send what users say to the agent to the hosts that it may reach."
	case p.Webhooks:
		return "Together, these let it give what users say to the agent to anyone who has a webhook's URL."
	case p.SharedStorage:
		return "Together, these let it show what one user says to the agent to another."
	}
	return ""
}

// grantChanges add wanted to a record that has the grant, but for the operator's secrets and OAuth clients.
func grantChanges(wanted hostfuncs.Permissions, has hostfuncs.Grant) (changes []config.Change) {
	set := func(applies bool, value any, keys ...string) {
		if applies {
			changes = append(changes, config.Setting(value, append([]string{"grant"}, keys...)...))
		}
	}
	add := func(value string, keys ...string) {
		changes = append(changes, config.Change{Keys: append([]string{"grant"}, keys...), Value: value, Append: true})
	}
	for _, host := range wanted.HTTP {
		add(host, "http")
	}
	full := has.With(wanted)
	for _, name := range slices.Sorted(maps.Keys(wanted.UserSecrets)) {
		set(true, listOf(full.UserSecrets[name].Hosts), "user_secrets", name, "hosts")
		if asked, granted := wanted.UserSecrets[name].OAuth, has.UserSecrets[name].OAuth; asked != nil && granted != nil {
			scopes := slices.Compact(slices.Sorted(slices.Values(slices.Concat(granted.Scopes, asked.Scopes))))
			set(true, listOf(scopes), "user_secrets", name, "oauth", "scopes")
		}
	}
	set(wanted.Files != "", string(wanted.Files), "files")
	set(wanted.SharedStorage, true, "shared_storage")
	for _, point := range wanted.Hooks {
		add(string(point), "hooks")
	}
	set(wanted.Jobs, true, "jobs")
	set(wanted.Webhooks, true, "webhooks")
	set(wanted.Model, true, "model")
	set(wanted.Threads != "", string(wanted.Threads), "threads")
	return changes
}

func listOf(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

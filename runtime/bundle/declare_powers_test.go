package bundle_test

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const powerful = `"frontend":null,"backend":null,"data_version":3,
	"fields":[{"key":"repo","title":"Repository","kind":"string","default":"","max_length":3,"scope":"user"},
		{"key":"max","title":"Max","kind":"integer","default":5,"scope":"deployment"}],
	"hooks":[{"name":"push","on":"after_tool","export":"other"}],"jobs":[{"name":"push"}],
	"webhooks":[{"name":"push","verify":{"secret":"key","header":"X-Sig","prefix":"v1=","algorithm":"sha1","encoding":"base64"}},{"name":"open","verify":null}],
	"permissions":{"hooks":["after_tool"],"jobs":true,"webhooks":true,"model":true,"threads":"run","user_secrets":{"key":{},
		"account":{"title":"T","description":"D","hosts":["a.example"],"oauth":{"authorize_url":"https://a.example/a","token_url":"https://a.example/t","scopes":["read"]}}}}`

func TestEveryPowerOfADeclarationIsRead(t *testing.T) {
	c, err := load(valid(powerful).folder(t), nil)
	must(t, err)
	expectEqual(t, c.Handlers, []bundle.Handler{
		{Kind: bundle.Hook, Name: "push", Export: "other", On: hostfuncs.AfterTool},
		{Kind: bundle.Job, Name: "push", Export: "invoke"},
		{Kind: bundle.Webhook, Name: "push", Export: "invoke", Verify: &bundle.Verify{Secret: "key", Header: "X-Sig", Prefix: "v1=", Algorithm: "sha1", Encoding: "base64"}},
		{Kind: bundle.Webhook, Name: "open", Export: "invoke"},
		{Kind: bundle.Migrate, Name: "migrate", Export: "invoke"},
	})
	expectEqual(t, c.Permissions, hostfuncs.Permissions{
		Hooks: []hostfuncs.HookPoint{hostfuncs.AfterTool}, Jobs: true, Webhooks: true, Model: true, Threads: hostfuncs.ThreadsRun,
		UserSecrets: map[string]hostfuncs.UserSecret{"key": {}, "account": {
			Title: "T", Description: "D", Hosts: []string{"a.example"},
			OAuth: &hostfuncs.OAuth{AuthorizeURL: "https://a.example/a", TokenURL: "https://a.example/t", Scopes: []string{"read"}},
		}},
	})
	host := c.HostConfig()
	expectEqual(t, []any{host.DataVersion, host.Jobs, host.Webhooks, len(host.UserFields)}, []any{3, []string{"push"}, []string{"push", "open"}, 1})
	if fits := host.UserFields["repo"]; fits("tea") != nil || fits("teas") == nil || fits(int64(1)) == nil {
		t.Error("a user's value is not held to its field")
	}
}

func TestHooksHaveNamesAndPointsThatAreAskedFor(t *testing.T) {
	hooks := func(list string) files { return valid(`"permissions":{"hooks":["after_run"]},"hooks":[` + list + `]`) }
	expectRule(t, "Invalid hook",
		broken{"no point", hooks(`{"name":"a"}`), `hooks[0].on): "" is not before_model`},
		broken{"unknown point", hooks(`{"name":"a","on":"after_model"}`), `"after_model" is not`},
		broken{"several points", hooks(`{"name":"a","on":["after_run"]}`), "hooks[0].on): it must be a string"},
		broken{"not asked for", hooks(`{"name":"a","on":"before_tool"}`), `add "before_tool" to permissions.hooks`},
		broken{"twice", hooks(`{"name":"a","on":"after_run"},{"name":"a","on":"after_run"}`), "hooks[1].name): an earlier hook"},
		broken{"bare name", hooks(`"a"`), "hooks[0]): it must be an object"})
}

func TestJobsHaveNamesAndThePermission(t *testing.T) {
	expectRule(t, "Invalid job",
		broken{"not asked for", valid(`"jobs":[{"name":"a"}]`), "jobs[0]): it would never run; set permissions.jobs to true"},
		broken{"slash", valid(`"permissions":{"jobs":true},"jobs":[{"name":"a/b"}]`), "must match"},
		broken{"a schedule", valid(`"permissions":{"jobs":true},"jobs":[{"name":"a","cron":"@daily"}]`), `unknown key "cron"`})
}

func TestWebhooksHaveThePermissionAndASoundSignature(t *testing.T) {
	verify := func(value string) files {
		return valid(`"permissions":{"webhooks":true,"secrets":["ours"]},"webhooks":[{"name":"a","verify":` + value + `}]`)
	}
	expectRule(t, "Invalid webhook",
		broken{"not asked for", valid(`"webhooks":[{"name":"a"}]`), "set permissions.webhooks to true"},
		broken{"a switch", verify(`true`), "webhooks[0].verify): it must be an object"},
		broken{"empty", verify(`{}`), "verify.header"},
		broken{"header", verify(`{"secret":"ours","header":"X Sig"}`), `"X Sig" must match`},
		broken{"unknown secret", verify(`{"secret":"theirs","header":"X"}`), `verify.secret): "theirs" is in neither`},
		broken{"algorithm", verify(`{"secret":"ours","header":"X","algorithm":"md5"}`), "must be sha256, sha1 or sha512"},
		broken{"encoding", verify(`{"secret":"ours","header":"X","encoding":"base32"}`), "must be hex or base64"},
		broken{"misspelt key", verify(`{"secret":"ours","header":"X","prefx":"v1="}`), `unknown key "prefx"`})
	_, err := load(verify(`{"secret":"ours","header":"X"}`).folder(t), nil)
	must(t, err)
}

func TestADataVersionIsAWholeNumberWithAModuleToMigrate(t *testing.T) {
	expectRule(t, "Invalid data version",
		broken{"zero", valid(`"data_version":0`), "data_version): it must be a whole number from 1"},
		broken{"huge", valid(`"data_version":2147483648`), "from 1 to 2147483647"},
		broken{"text", valid(`"data_version":"2"`), "it must be a whole number"},
		broken{"fraction", valid(`"data_version":1.5`), "it must be a whole number"},
		broken{"no module", valid(`"data_version":2,"backend":null`).with(files{"plugin.wasm": remove}), "add plugin.wasm"})
}

func TestMalformedPowersNameTheirPlace(t *testing.T) {
	asks := func(members string) files { return valid(`"permissions":{` + members + `}`) }
	expectRule(t, "Invalid plugin permissions",
		broken{"point", asks(`"hooks":["after_run","after"]`), `permissions.hooks[1]): hooks: "after" is not`},
		broken{"hooks as a switch", asks(`"hooks":true`), "permissions.hooks): it must be a list"},
		broken{"threads", asks(`"threads":"write"`), `permissions.threads): threads: "write" is not read or run`},
		broken{"a named model", asks(`"model":{"name":"fast"}`), "permissions.model): it must be true or false"},
		broken{"a list of names", asks(`"user_secrets":["key"]`), "permissions.user_secrets): it must be an object"},
		broken{"misspelt key", asks(`"user_secrets":{"key":{"host":"a.example"}}`), `unknown key "host"; the keys are title, description, hosts, oauth`},
		broken{"the author's client", asks(`"user_secrets":{"key":{"oauth":{"client_id":"a"}}}`), `unknown key "client_id"`},
		broken{"any host", asks(`"user_secrets":{"key":{"hosts":["*"]}}`), "would let the plugin send the secret"},
		broken{"one name for two", asks(`"secrets":["key"],"user_secrets":{"key":{}}`), "key is in secrets too"},
		broken{"too many", asks(`"user_secrets":{` + repeat(17, `"k#":{}`) + `}`), "at most 16"})
	expectRule(t, "Invalid or duplicate settings field",
		broken{"scope", valid(`"fields":[{"key":"k","title":"T","kind":"boolean","default":true,"scope":"thread"}]`), `fields[0].scope): "thread" must be deployment or user`})
}

package hostfuncs

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func users(secret UserSecret) map[string]UserSecret { return map[string]UserSecret{"key": secret} }

func provider(address string, scopes ...string) *OAuth {
	return &OAuth{AuthorizeURL: address + "/authorize", TokenURL: address + "/token", Scopes: scopes, ClientID: "id", ClientSecret: "hunter2"}
}

func TestPluginGetsWhatItBothAsksForAndIsGranted(t *testing.T) {
	token := Secret{Value: "v", Hosts: []string{"a.example"}}
	for _, c := range []struct {
		asked Permissions
		grant Grant
		want  Permissions
	}{
		{Permissions{}, Grant{HTTP: []string{"*"}, Secrets: map[string]Secret{"a": token}, Files: FilesWrite, SharedStorage: true}, Permissions{}},
		{Permissions{HTTP: []string{"*"}, Secrets: []string{"a"}, Files: FilesWrite, SharedStorage: true}, Grant{}, Permissions{}},
		{Permissions{Files: FilesWrite}, Grant{Files: FilesRead}, Permissions{Files: FilesRead}},
		{Permissions{Files: FilesRead}, Grant{Files: FilesWrite}, Permissions{Files: FilesRead}},
		{Permissions{Threads: ThreadsRun}, Grant{Threads: ThreadsRead}, Permissions{Threads: ThreadsRead}},
		{Permissions{Threads: ThreadsRead}, Grant{Threads: ThreadsRun}, Permissions{Threads: ThreadsRead}},
		{Permissions{Threads: ThreadsRead}, Grant{Threads: "all"}, Permissions{}},
		{Permissions{Model: true}, Grant{Model: ModelGrant{Name: "fast"}}, Permissions{}},
		{Permissions{Hooks: []HookPoint{BeforeTool, AfterRun}}, Grant{Hooks: []HookPoint{AfterRun, AfterTool}}, Permissions{Hooks: []HookPoint{AfterRun}}},
		{Permissions{UserSecrets: users(UserSecret{Hosts: []string{"a.example"}})}, Grant{UserSecrets: users(UserSecret{Hosts: []string{"*"}})}, Permissions{}},
		{Permissions{UserSecrets: users(UserSecret{})}, Grant{Secrets: map[string]Secret{"key": token}}, Permissions{}},
		{
			Permissions{UserSecrets: users(UserSecret{Title: "Key", Hosts: []string{"a.example", "b.example"}, OAuth: provider("https://author.example")})},
			Grant{UserSecrets: users(UserSecret{Hosts: []string{"a.example", "c.example"}, OAuth: provider("https://id.example")})},
			Permissions{UserSecrets: users(UserSecret{Title: "Key", Hosts: []string{"a.example"}, OAuth: provider("https://id.example")})},
		},
		{Permissions{Secrets: []string{"a", "b"}}, Grant{Secrets: map[string]Secret{"a": token, "c": token}}, Permissions{Secrets: []string{"a"}}},
		{Permissions{HTTP: []string{"*"}}, Grant{HTTP: []string{"A.example.", "10.0.0.5:80"}}, Permissions{HTTP: []string{"a.example", "10.0.0.5:80"}}},
		{Permissions{HTTP: []string{"a.example", "10.0.0.5", "localhost"}}, Grant{HTTP: []string{"*"}}, Permissions{HTTP: []string{"a.example"}}},
		{Permissions{HTTP: []string{"*.a.example:443"}}, Grant{HTTP: []string{"x.a.example", "a.example", "xa.example", "y.a.example:80"}}, Permissions{HTTP: []string{"x.a.example:443"}}},
	} {
		if got := c.grant.Allowed(c.asked); !reflect.DeepEqual(got, c.want) {
			t.Errorf("asked %v under %v: got %v, want %v", c.asked, c.grant, got, c.want)
		}
	}
}

func TestTheYAMLInTheLogGrantsWhatIsMissing(t *testing.T) {
	asked := Permissions{HTTP: []string{"*", "*.a.example", "[::1]:8080"}, Secrets: []string{"api_key"}, Files: FilesWrite, SharedStorage: true}
	line := Grant{}.Missing(asked)

	var record struct{ Grant Grant }
	if err := yaml.UnmarshalWithOptions([]byte(line), &record, yaml.Strict()); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	if err := record.Grant.Validate(); err != nil || record.Grant.Missing(asked) != "" || record.Grant.Secrets["api_key"].Value != "$API_KEY" {
		t.Errorf("%s gives %v, %v", line, record.Grant, err)
	}
	if got := (Grant{}).With(asked).Lacks(asked); !reflect.DeepEqual(got, Permissions{Secrets: asked.Secrets}) {
		t.Errorf("With left out %v", got)
	}
}

func TestMalformedGrantIsNamed(t *testing.T) {
	secret := func(value string, hosts ...string) Grant {
		return Grant{Secrets: map[string]Secret{"key": {value, hosts}}}
	}
	connected := func(o *OAuth) Grant {
		return Grant{UserSecrets: users(UserSecret{Hosts: []string{"a.example"}, OAuth: o})}
	}
	for want, grant := range map[string]Grant{
		`"all" is not read or run`:           {Threads: "all"},
		`hooks: "after" is not before_model`: {Hooks: []HookPoint{"after"}},
		"daily_tokens must not be negative":  {Model: ModelGrant{Granted: true, DailyTokens: -1}},
		`user_secrets: the name "a-b"`:       {UserSecrets: map[string]UserSecret{"a-b": {}}},
		"key is in secrets too":              {Secrets: secret("v", "a.example").Secrets, UserSecrets: users(UserSecret{})},
		`user_secrets: key: hosts: "*"`:      {UserSecrets: users(UserSecret{Hosts: []string{"*"}})},
		"may receive the token":              {UserSecrets: users(UserSecret{OAuth: provider("https://id.example")})},
		"client_id is empty":                 connected(&OAuth{AuthorizeURL: "http://localhost:1", TokenURL: "http://[::1]:1"}),
		"token_url must be an https":         connected(&OAuth{AuthorizeURL: "https://id.example", TokenURL: "http://id.example"}),
		"authorize_url must be an https":     connected(provider("https://id.example@other.example")),
		`"read write" is not one scope`:      connected(provider("https://id.example", "read write")),
		`a scope may not have a $`:           connected(provider("https://id.example", "$API_KEY")),
		`"https://a.example" is not a host`:  {HTTP: []string{"https://a.example"}},
		`"a.example/v1" is not a host`:       {HTTP: []string{"a.example/v1"}},
		`"a.example:0" is not a host`:        {HTTP: []string{"a.example:0"}},
		`"2130706433" is not a host`:         {HTTP: []string{"2130706433"}},
		`"0x7f.1" is not a host`:             {HTTP: []string{"0x7f.1"}},
		`"a.*.example" is not a host`:        {HTTP: []string{"a.*.example"}},
		`"" is not a host`:                   {HTTP: []string{""}},
		`"all" is not read or write`:         {Files: "all"},
		`"a b" does not match`:               {Secrets: map[string]Secret{"a b": {}}},
		"key: value is empty":                secret("", "a.example"),
		"key: value has a line break":        secret("v\r\n", "a.example"),
		"key: hosts is empty":                secret("v"),
		`"*" would let the plugin`:           secret("v", "*"),
	} {
		if err := grant.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPrintedGrantHasNoSecret(t *testing.T) {
	grant := Grant{Secrets: map[string]Secret{"key": {"hunter2", []string{"a.example"}}}}
	grant.UserSecrets = map[string]UserSecret{"account": {Hosts: []string{"a.example"}, OAuth: provider("https://id.example")}}
	allowed := grant.Allowed(grant.Permissions()) // A guest reads this.
	encoded, _ := json.Marshal([]any{grant, allowed})
	if got := fmt.Sprintf("%v %+v %+v %s", grant, grant, allowed.UserSecrets, encoded); strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

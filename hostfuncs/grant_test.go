package hostfuncs

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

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
	if got := (Grant{}).With(asked).lacks(asked); !reflect.DeepEqual(got, Permissions{Secrets: asked.Secrets}) {
		t.Errorf("With left out %v", got)
	}
}

func TestMalformedGrantIsNamed(t *testing.T) {
	secret := func(value string, hosts ...string) Grant {
		return Grant{Secrets: map[string]Secret{"key": {value, hosts}}}
	}
	for want, grant := range map[string]Grant{
		`"https://a.example" is not a host`: {HTTP: []string{"https://a.example"}},
		`"a.example/v1" is not a host`:      {HTTP: []string{"a.example/v1"}},
		`"a.example:0" is not a host`:       {HTTP: []string{"a.example:0"}},
		`"2130706433" is not a host`:        {HTTP: []string{"2130706433"}},
		`"0x7f.1" is not a host`:            {HTTP: []string{"0x7f.1"}},
		`"a.*.example" is not a host`:       {HTTP: []string{"a.*.example"}},
		`"" is not a host`:                  {HTTP: []string{""}},
		`"all" is not read or write`:        {Files: "all"},
		`"a b" does not match`:              {Secrets: map[string]Secret{"a b": {}}},
		"key: value is empty":               secret("", "a.example"),
		"key: value has a line break":       secret("v\r\n", "a.example"),
		"key: hosts is empty":               secret("v"),
		`"*" would let the plugin`:          secret("v", "*"),
	} {
		if err := grant.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPrintedGrantHasNoSecret(t *testing.T) {
	grant := Grant{Secrets: map[string]Secret{"key": {"hunter2", []string{"a.example"}}}}
	encoded, _ := json.Marshal(grant)
	if got := fmt.Sprintf("%v %+v %s", grant, grant, encoded); strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

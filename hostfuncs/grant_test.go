package hostfuncs

import (
	"encoding/json"
	"fmt"
	"net/netip"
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
	wantText(t, newTestHost(t, Config{Permissions: asked}).log.String(), line)

	var record struct{ Grant Grant }
	if err := yaml.UnmarshalWithOptions([]byte(line), &record, yaml.Strict()); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	if err := record.Grant.Validate(); err != nil || record.Grant.Missing(asked) != "" || record.Grant.Secrets["api_key"].Value != "$API_KEY" {
		t.Errorf("%s gives %v, %v", line, record.Grant, err)
	}
	if log := newTestHost(t, Config{Permissions: asked, Grant: record.Grant}).log.String(); log != "" {
		t.Errorf("a plugin with all it asks for logged %s", log)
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

// This test and the next only compute: nothing is resolved or dialled.
func TestSpecialAddressIsDialledOnlyWhereTheGrantNamesIt(t *testing.T) {
	anywhere := parseHostRules([]string{"*", "a.example"})
	for _, text := range []string{
		"127.0.0.1", "127.8.9.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "172.31.255.255", "192.168.1.1", "169.254.169.254",
		"100.100.100.200", "168.63.129.16", "192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1", "fd00:ec2::254", "ff02::1", "fec0::1", "::ffff:127.0.0.1", "::ffff:169.254.169.254", "::127.0.0.1",
		"64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:7f00:1::", "2001::1", "2001:db8::1",
	} {
		to := netip.AddrPortFrom(netip.MustParseAddr(text), 80)
		if anywhere.mayDial("a.example", to) || !parseHostRules([]string{text}).mayDial("", to) {
			t.Errorf("%s is open to *, or closed to a grant of itself", text)
		}
	}
	for _, text := range []string{"1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:1.1.1.1", "64:ff9b::1.1.1.1"} {
		if !anywhere.mayDial("a.example", netip.AddrPortFrom(netip.MustParseAddr(text), 80)) {
			t.Errorf("%s is taken for special", text)
		}
	}
}

func TestGrantOfAnAddressStopsAtItsRangeAndPort(t *testing.T) {
	n := newNetwork(Config{Grant: Grant{HTTP: []string{"wiki.example", "10.0.0.0/24", "192.168.0.9:443", "localhost:8080"}}})
	for _, c := range []struct {
		name, resolved string
		open           bool
	}{
		{"wiki.example", "10.0.0.7:80", true}, {"wiki.example", "10.0.1.7:80", false},
		{"wiki.example", "192.168.0.9:443", true}, {"wiki.example", "192.168.0.9:22", false},
		{"localhost", "[::1]:8080", true}, {"localhost", "127.0.0.1:8081", false}, {"localhost", "10.9.9.9:8080", false},
		{"wiki.example", "127.0.0.1:8080", false}, {"wiki.example", "[fe80::1%eth0]:80", false},
	} {
		err := n.checkDial(c.name, c.resolved)
		if (err == nil) != c.open || err != nil && (Status(err) != statusDenied || strings.Contains(err.Error(), c.resolved)) {
			t.Errorf("%s at %s: %v", c.name, c.resolved, err)
		}
	}
}

func FuzzHostRuleSurvivesPrinting(f *testing.F) {
	for _, seed := range []string{"*", "*.a.example:443", "[::1]:80", "::ffff:1.2.3.4", "10.0.0.0/8", "A.example.", "\u212a.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := parseHostRule(text)
		if err != nil {
			return
		}
		if again, err := parseHostRule(rule.String()); err != nil || again != rule || !rule.covers(rule) {
			t.Errorf("%q is %#v, printed %q, which is %#v, %v", text, rule, rule, again, err)
		}
	})
}

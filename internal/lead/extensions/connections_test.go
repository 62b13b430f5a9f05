package extensions

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func connections(t *testing.T, f *File) []Connection {
	t.Helper()
	list, err := f.Connections(func(name string) (string, bool) {
		return map[string]string{"DB_TOKEN": "hunter1"}[name], name == "DB_TOKEN"
	})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestVariablesAreExpandedForAConnectionAndNeverSaved(t *testing.T) {
	f := write(t, sample)
	list := connections(t, f)
	if got := list[0].Env["TOKEN"]; got != "hunter1" {
		t.Errorf("TOKEN is %q", got)
	}
	for i := 1; i <= 6; i++ {
		if secret := fmt.Sprint("hunter", i); !slices.Contains(slices.Concat(list[0].Secrets, list[1].Secrets), secret) {
			t.Errorf("%s is not known as a secret", secret)
		}
	}
	servers, err := f.Servers()
	if err != nil || f.SetServers(servers) != nil || strings.Contains(content(t, f), "hunter1") {
		t.Errorf("%v; the file: %s", err, content(t, f))
	}
}

func TestAServersMistakesAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		`"command": "a"`: "stdio s_ 10m0s [] ",
		`"url": "http://h", "tool_name_prefix": false`:                      "http  10m0s [] ",
		`"transport": "streamable-http", "url": "https://h"`:                "http s_ 10m0s [] ",
		`"command": "a", "tool_call_timeout": 1.5`:                          "1.5s",
		`"command": "a", "tool_call_timeout": 0`:                            "tool_call_timeout is in seconds",
		`"command": "a", "args": ["$NONE"]`:                                 "[args[0]: the variable NONE is not set",
		`"command": "a", "env": {"K": "${DB_TOKEN}"}`:                       "] K: a variable must be the whole value",
		`"url": "http://h", "headers": {"A": "Bearer $KEY"}`:                "[A is used as it is written",
		`"url": "http://h", "oauth": {"token_url": "https:"}`:               "oauth: token_url must be",
		`"url": "http://h", "oauth": {"scope": ["a"]}`:                      "oauth: scope has the wrong kind",
		`"url": "http://h", "oauth": {"enabled": false, "grant_type": "x"}`: "http s_ 10m0s [] ",
		`"url": "localhost:80"`:                                             "must be an address",
		`"command": "a", "envs": {}`:                                        `[the key "envs" is not supported`,
		`"type": "sse"`:                                                     "needs a url",
	} {
		c := connections(t, write(t, `{"mcpServers": {"s": {`+entry+`}}}`))[0]
		got := fmt.Sprintf("%s %s %s %s %s", c.Type, c.ToolPrefix, c.CallTimeout, c.Warnings, c.Fault)
		if !strings.Contains(got, want) || strings.HasSuffix(want, "[] ") && got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestInterceptorsThatWillNotRunAreNamed(t *testing.T) {
	for value, want := range map[string]int{`["acme.auth:build"]`: 1, `"acme.auth:build"`: 1, `[ ]`: 0, `null`: 0} {
		c := connections(t, write(t, `{"mcpInterceptors": `+value+`, "mcpServers": {"s": {"command": "a"}}}`))[0]
		if got := strings.Count(fmt.Sprint(c.Warnings), "mcpInterceptors"); got != want {
			t.Errorf("%s: the warnings are %q", value, c.Warnings)
		}
	}
}

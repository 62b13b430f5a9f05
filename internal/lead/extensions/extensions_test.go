package extensions

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

const sample = `{
  "interceptors": ["audit", 12345678901234567890],
  "mcpServers": {
    "db": {"enabled": true, "type": "stdio", "command": "dbmcp",
           "args": ["postgres://app:hunter2@db/main", "postgres://app:hunter3@db/main"],
           "env": {"TOKEN": "$DB_TOKEN", "PIN": "hunter4"}},
    "docs": {"enabled": true, "type": "http", "url": "https://example.com/mcp?key=hunter5&v=2",
             "headers": {"Authorization": "Bearer hunter6"}, "oauth": {"client_secret": "hunter7"}}
  },
  "skills": {"research": {"enabled": false, "note": "slow"}, "code": {}}
}`

func write(t *testing.T, text string) *File {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

func content(t *testing.T, f *File) string {
	t.Helper()
	data, err := os.ReadFile(f.path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parsed(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSecretsAreHiddenAndSurviveARoundTrip(t *testing.T) {
	f := write(t, "\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n"))
	servers, err := f.Servers()
	if err != nil {
		t.Fatal(err)
	}
	if shown, _ := json.Marshal(servers); strings.Contains(string(shown), "hunter") || servers["db"].Env["PIN"] != Mask {
		t.Errorf("shown: %s", shown)
	}
	if err := f.SetServers(servers); err != nil {
		t.Fatal(err)
	}
	if got := content(t, f); !reflect.DeepEqual(parsed(t, got), parsed(t, sample)) {
		t.Errorf("the file changed:\n%s", got)
	}
	if servers["db"].Env["PIN"] != Mask || strings.Contains(servers["db"].Args[0], "hunter") {
		t.Error("the caller's map was given the secrets")
	}
}

func TestSetServersAddsChangesAndRemoves(t *testing.T) {
	f := write(t, sample)
	err := f.SetServers(map[string]Server{
		"db":   {Command: "other", Env: map[string]string{"TOKEN": Mask, "PIN": "new"}},
		"feed": {Transport: "sse", URL: "https://example.com/sse"},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := parsed(t, `{
		"db": {"enabled": true, "type": "stdio", "command": "other", "env": {"TOKEN": "$DB_TOKEN", "PIN": "new"}},
		"feed": {"enabled": true, "type": "sse", "url": "https://example.com/sse"}}`)
	if got := parsed(t, content(t, f)).(map[string]any)["mcpServers"]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestARefusedChangeLeavesTheFileAlone(t *testing.T) {
	for want, server := range map[string]Server{
		"needs a command":    {},
		"needs a url":        {Type: "http"},
		"use stdio, sse":     {Type: "ftp"},
		"no value is stored": {Command: "x", Env: map[string]string{"NEW": Mask}},
		"send it whole":      {Type: "http", URL: "https://example.org/mcp?key=***&v=***"},
	} {
		f := write(t, sample)
		err := f.SetServers(map[string]Server{"docs": server})
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) || content(t, f) != sample {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestADamagedFileIsReportedAndNeverOverwritten(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"skills\": {},\n}":                          ":3: invalid character",
		"{\n\"skills\": {\"a\": {\"enabled\": \"no\"}}}": ":2: unexpected string",
	} {
		f := write(t, text)
		if err := f.SetSkill("a", true); err == nil || !strings.Contains(err.Error(), FileName+want) || content(t, f) != text {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestSkillSwitches(t *testing.T) {
	f := write(t, sample)
	if got, err := f.Skills(); err != nil || !reflect.DeepEqual(got, map[string]bool{"research": false, "code": true}) {
		t.Fatalf("got %v, %v", got, err)
	}
	if err := f.SetSkill("research", true); err != nil {
		t.Fatal(err)
	}
	want := strings.Replace(sample, `"enabled": false`, `"enabled": true`, 1)
	if got := content(t, f); !reflect.DeepEqual(parsed(t, got), parsed(t, want)) {
		t.Errorf("got %s", got)
	}
}

func TestConcurrentEditsOfANewFileAreAllKept(t *testing.T) {
	f := Open(filepath.Join(t.TempDir(), FileName))
	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() {
			if err := f.SetSkill(fmt.Sprint("skill-", i), false); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	if got, err := f.Skills(); err != nil || len(got) != 8 {
		t.Errorf("got %v, %v", got, err)
	}
}

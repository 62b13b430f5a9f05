package mcpclient

import (
	"encoding/json"
	"strings"
	"testing"
)

const banner = "\ufeffWiki server 1.2\r\n\n[INFO] listening\n{\"level\":30,\"msg\":\"ready\"}\n42\n{ not JSON\nStarting... "

func TestBannersAndLogLinesOnStandardOutputAreSkipped(t *testing.T) {
	s := newSite(t, object{"db": program("chatter")})
	for range 2 {
		s.contains(s.call("db_noisy", `{}`), "heard")
	}
}

func TestAProgramThatIsNoServerIsQuotedInTheLog(t *testing.T) {
	s := newSite(t, object{"db": program("usage")})
	s.tools()
	s.until("the log has its output", func() bool { return strings.Contains(s.logged(), "usage: wiki --stdio") })
	s.lacks(s.logged(), "open-sesame")
}

func TestAShortTextComesWithItsStructuredData(t *testing.T) {
	s := newSite(t, object{"db": program("serve")})
	if got, want := s.call("db_summary", `{}`), "Found 1 row.\n"+`{"rows":["a<b"]}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStructuredDataIsGivenOnce(t *testing.T) {
	for _, c := range []struct {
		data, want string
		texts      []string
	}{
		{`{"a":1,"b":[2]}`, "", []string{"Done.", "{\n \"b\": [2.0], \"a\": 1}"}},
		{`{"result":"tea"}`, "", []string{"tea"}},
		{`{"result":7}`, "", []string{"7"}},
		{`{"result":["x",{"a":1}]}`, "", []string{"x", `{"a": 1}`}},
		{`{"result":[]}`, `{"result":[]}`, nil},
		{`{"result":"tea","n":1}`, `{"n":1,"result":"tea"}`, []string{"tea"}},
		{`{"a":1,"b":2}`, `{"a":1,"b":2}`, []string{`{"a":1}`}},
		{`{"id":[9007199254740993]}`, `{"id":[9007199254740992]}` + "\n[Numbers of 16 digits or more in this JSON may have been rounded.]", nil},
	} {
		var data any
		if err := json.Unmarshal([]byte(c.data), &data); err != nil {
			t.Fatal(err)
		}
		if got := structuredText(data, c.texts); got != c.want {
			t.Errorf("%s after %q: got %q, want %q", c.data, c.texts, got, c.want)
		}
	}
}

func FuzzSplitLineLosesNothing(f *testing.F) {
	f.Add([]byte(`Starting... {"jsonrpc":"2.0","id":1}`))
	f.Add([]byte(`[{"jsonrpc":"2.0"}]`))
	f.Fuzz(func(t *testing.T, line []byte) {
		noise, message := splitLine(line)
		if string(noise)+string(message) != strings.TrimSpace(string(line)) || message != nil && !json.Valid(message) {
			t.Errorf("split into %q and %q", noise, message)
		}
	})
}

package vouch

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
)

func address(t *testing.T, text string) Address {
	t.Helper()
	a, ok := Parse(text)
	if !ok {
		t.Fatalf("%s is no address", text)
	}
	return a
}

func TestWhatAUserTypedVouchesWordForWord(t *testing.T) {
	for _, c := range []struct{ text, yes, no string }{
		{"Read https://a.example/x?y=1.", "https://a.example/x?y=1 HTTPS://A.example/x?y=1", "https://a.example/x https://a.example/x?y=12 https://a.example/X?y=1 http://a.example/x?y=1 https://a.example/x?y=1#z"},
		{"(see https://a.example/Deer_(animal)), then", "https://a.example/Deer_(animal)", "https://a.example/Deer_"},
		{"[https://a.example](https://b.example/p#part)", "https://a.example/ https://b.example/p#part https://b.example/p", "https://b.example/"},
		{"请看https://a.example/x这个页面，和 https://b.example/鹿。", "https://a.example/x https://b.example/鹿 https://b.example/%E9%B9%BF", "https://b.example/%e9%b9%bf"},
		{"**https://a.example/1**,https://a.example/2\r\n<https://a.example/3>", "https://a.example/1 https://a.example/2 https://a.example/3", "https://a.example/4"},
		{"Summarise example.com/news please", "https://example.com/news http://example.com/news https://www.example.com/news", "https://example.co/news https://x.example.com/news"},
		{uploadlist.With("- \"/mnt/user-data/uploads/a.example\"\n", "Hello"), "", "https://a.example/"},
	} {
		state := agent.State{Messages: []agent.Message{agent.Human(c.text)}}
		for text := range strings.FieldsSeq(c.yes + " " + c.no) {
			if got := vouched(state, address(t, text)); got != slices.Contains(strings.Fields(c.yes), text) {
				t.Errorf("after %q, %s: got %v", c.text, text, got)
			}
		}
	}
}

func TestNoMessageButTheUsersOwnVouches(t *testing.T) {
	const text = "https://a.example/?q=data"
	asked := agent.Message{Role: agent.RoleTool, Name: "ask_clarification", Text: "Which?\n\n1. " + text}
	for name, messages := range map[string][]agent.Message{
		"a reply":                       {{Role: agent.RoleAI, Text: text}},
		"a summary or memory":           {{Role: agent.RoleHuman, Text: text, Hidden: true}},
		"a tool with a web tool's name": {{Role: agent.RoleTool, Name: "web_search", Text: `[{"url":"` + text + `"}]`}},
		"a plugin's prompt":             {{Role: agent.RoleHuman, Text: text, Extra: map[string]json.RawMessage{agent.PluginKey: []byte(`"acme.digest"`)}}},
		"a click on an option":          {asked, agent.Human(text)},
		"a field's label":               {asked, agent.Human(text + ": yes")},
	} {
		for _, way := range []string{text, text + ":"} {
			if vouched(agent.State{Messages: messages}, address(t, way)) {
				t.Errorf("%s vouches for %s", name, way)
			}
		}
	}
	if !vouched(agent.State{Messages: []agent.Message{asked, agent.Human("No, https://a.example/mine")}}, address(t, "https://a.example/mine")) {
		t.Error("an answer in the user's own words vouches for nothing")
	}
}

func TestAResultThatRepeatsTheQueryIsAnEcho(t *testing.T) {
	for _, c := range []struct {
		query, result string
		echo          bool
	}{
		{"https://a.example/?d=one two", "https://a.example/?d=one%20two", true},
		{"see A.example?d=data", "https://a.example/?d=data", true},
		{"data.a.example", "https://data.a.example/", true},
		{"some data", "https://a.example/find?q=some+data&x=1", true},
		{"deer", "https://a.example/wiki/Deer", false},
		{"site:a.example deer", "https://a.example/item?id=1", false},
	} {
		if got := echoes(c.result, c.query); got != c.echo {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestATrustedHostCoversNoLookalike(t *testing.T) {
	g := Gate{Trusted: []string{"docs.example", "*.wiki.example", "api.example:8443"}}
	for text, want := range map[string]bool{
		"https://DOCS.example/a?b": true, "http://en.wiki.example": true, "https://api.example:8443/": true, "https://api.example/": false,
		"https://docs.example.test/": false, "https://docs.example@other.example/": false, "https://x.docs.example/": false, "https://*/": false,
	} {
		if got := g.allowsHost(agent.State{}, address(t, text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
	if a, ok := Parse(`https://other.example\@docs.example/`); ok {
		t.Errorf("an address that a browser reads otherwise is %v", a)
	}
}

func TestAnAddressIsShownWithNothingHidden(t *testing.T) {
	if got := visible("https://a.example/鹿\u202e\u200b\ufe0f\n b"); got != "https://a.example/鹿%E2%80%AE%E2%80%8B%EF%B8%8F%0A%20b" {
		t.Errorf("got %s", got)
	}
}

func TestAThreadKeepsABoundedNumberOfAddressesAndAllOfTheLastPage(t *testing.T) {
	var all string
	for first := 0; first < 40_000; first += 8000 {
		var page strings.Builder
		for i := range 9000 {
			page.WriteString(digest(Address{URL: fmt.Sprint((first + i) % 30_000)}))
		}
		all = addDigests(all, page.String())
		kept := slices.Sorted(digests(all))
		for d := range digests(page.String()) {
			if _, found := slices.BinarySearch(kept, d); !found || len(kept) > maxKnown {
				t.Fatalf("from %d: %d are kept, and the new one: %v", first, len(kept), found)
			}
		}
	}
}

func FuzzLinks(f *testing.F) {
	f.Add("[a](https://A.example/b_(c)#d), http://u:p@[::1]:80?x 看https://例.example/鹿。 http://u:p@")
	f.Fuzz(func(t *testing.T, text string) {
		for a := range links(text, "", "") {
			u, err := url.Parse(a.URL)
			if again, _ := Parse(a.URL); err != nil || again != a || fold(u.Host) != fold(a.Host) && !strings.Contains(a.Host, "%") {
				t.Errorf("%+v is read again as %+v, and by net/url as %v, %v", a, again, u, err)
			}
		}
	})
}

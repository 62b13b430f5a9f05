package yamledit

import (
	"errors"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"pgregory.net/rapid"
)

var record = yaml.MapSlice{{Key: "use", Value: "./b.zip"}, {Key: "config", Value: yaml.MapSlice{{Key: "enabled", Value: true}}}}

func add(text string) (string, error)        { return Append(text, record, "plugins") }
func drop(text string) (string, error)       { return Remove(text, 0, "plugins") }
func dropSecond(text string) (string, error) { return Remove(text, 1, "plugins") }
func allow(text string) (string, error)      { return Append(text, "*.b.com", "http") }
func enable(text string) (string, error) {
	return Set(text, true, "plugins", 0, "config", "enabled")
}

const added = "  - use: ./b.zip\n    config:\n      enabled: true\n"

var edits = []struct {
	name       string
	edit       func(string) (string, error)
	text, want string
}{
	{"only comments", add, "# mine\n", "# mine\nplugins:\n" + added},
	{"no section", add, "a: 1 # one\nb:\n  c: 2\n  # d: 3\n\n# end\n", "a: 1 # one\nb:\n  c: 2\n  # d: 3\nplugins:\n" + added + "\n# end\n"},
	{"empty section", add, "plugins: # none\nb: 1\n", "plugins: # none\n" + added + "b: 1\n"},
	{"empty list", add, "plugins: [] # none\n", "plugins: # none\n" + added},
	{"null", add, "---\nplugins: ~\n", "---\nplugins:\n" + added},
	{"after a record", add, "plugins:\n  - use: a # why\n    # ui: trusted\n\nb: 1\n", "plugins:\n  - use: a # why\n    # ui: trusted\n" + added + "\nb: 1\n"},
	{"list at the margin", add, "plugins:\n- use: a\nb: 1\n", "plugins:\n- use: a\n- use: ./b.zip\n  config:\n    enabled: true\nb: 1\n"},
	{"after text of many lines", add, "plugins:\n  - note: | # é\n      a # b\n\n      - c\nb: 1\n", "plugins:\n  - note: | # é\n      a # b\n\n      - c\n" + added + "b: 1\n"},
	{"after escapes", add, "a: \"\\u00e9 \\\" #\"\nb: 'it''s'\nplugins:\n", "a: \"\\u00e9 \\\" #\"\nb: 'it''s'\nplugins:\n" + added},
	{"after a comment in Latin-1", add, "# caf\xe9\nplugins:\n", "# caf\xe9\nplugins:\n" + added},
	{"brackets", add, "plugins: [{use: a}] # x\n", "plugins: [{use: a}, {use: ./b.zip, config: {enabled: true}}] # x\n"},
	{"JSON", add, "{\"a\":1}\n", "{\"a\":1, plugins: [{use: ./b.zip, config: {enabled: true}}]}\n"},
	{"lone host", allow, "http: a.com # x\n", "http: [a.com, \"*.b.com\"] # x\n"},
	{"hosts on lines", allow, "http:\n  - a.com # x\n", "http:\n  - a.com # x\n  - \"*.b.com\"\n"},

	{"a value", enable, "plugins:\n  - config:\n      enabled:   no  # why\n", "plugins:\n  - config:\n      enabled:   true  # why\n"},
	{"a value in braces", enable, "plugins:\n  - {名: 值, config: {enabled: false}}\n", "plugins:\n  - {名: 值, config: {enabled: true}}\n"},
	{"a null", enable, "plugins:\n  - config:\n      enabled: # why\n", "plugins:\n  - config:\n      enabled: true # why\n"},
	{"a missing key", enable, "plugins:\n  - use: a\n  - use: b\n", "plugins:\n  - use: a\n    config:\n      enabled: true\n  - use: b\n"},
	{"empty braces", enable, "plugins:\n  - config: {}\n", "plugins:\n  - config: {enabled: true}\n"},
	{"a lone record", enable, "plugins:\n  config: {a: 1}\n", "plugins:\n  config: {a: 1, enabled: true}\n"},
	{"an alias", enable, "x: &x {a: 1}\nplugins:\n  - config: *x\n", "x: &x {a: 1}\nplugins:\n  - config: {<<: *x, enabled: true}\n"},
	{"beside a merge", enable, "x: &x {a: 1}\nplugins:\n  - config:\n      <<: *x\n", "x: &x {a: 1}\nplugins:\n  - config:\n      <<: *x\n      enabled: true\n"},

	{"first of two", drop, "plugins:\n  # above\n  - use: a # inside\n    b: [1,\n      2]\n  # next\n  - use: b\n", "plugins:\n  # above\n  # next\n  - use: b\n"},
	{"the only one", drop, "plugins: # mine\n  -\n    use: a\nb: 1\n", "plugins: # mine\nb: 1\n"},
	{"first in brackets", drop, "plugins: [{use: a}, {use: b}]\n", "plugins: [{use: b}]\n"},
	{"last in brackets", dropSecond, "plugins: [{use: a}, {use: b}]\n", "plugins: [{use: a}]\n"},
}

func TestEditChangesNothingElse(t *testing.T) {
	forms := map[string]func(string) string{
		"plain": func(s string) string { return s },
		"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":   func(s string) string { return byteOrderMark + s },
	}
	for _, test := range edits {
		for name, form := range forms {
			if got, err := test.edit(form(test.text)); got != form(test.want) {
				t.Errorf("%s, %s: %v\n got %q\nwant %q", test.name, name, err, got, form(test.want))
			}
		}
	}
}

func TestLastLineNeedsNoEnd(t *testing.T) {
	for text, before := range map[string]string{"": "", "a: 1": "a: 1\n", "# a": "# a\n", byteOrderMark: byteOrderMark} {
		if got, err := add(text); got != before+"plugins:\n"+added {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	}
}

func TestCarriageReturnsAloneAreNamed(t *testing.T) {
	if _, err := add("a: 1\rplugins:\r"); !errors.Is(err, errLineEnds) {
		t.Errorf("got %v", err)
	}
}

func TestEditThatWouldReachAnotherValueIsRefused(t *testing.T) {
	for _, text := range []string{
		"plugins:\n  - config: &c {enabled: false}\n  - config: *c\n",
		"x: &x {config: {a: 1}}\nplugins:\n  - <<: *x\n",
	} {
		if got, err := enable(text); !errors.Is(err, ErrLayout) {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	}
}

func TestAnyTextStaysText(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"no", "null", "1", "*", "a: b", "[::1]:80", "a,b", "a #b", "C:\\a b", "x\nui: trusted", "oci://a:1/b", "a:"})
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(tricky, rapid.String()).Draw(t, "value")
		edited, err := Set(rapid.SampledFrom([]string{"a: 1\n", "{a: 1}\n"}).Draw(t, "text"), value, "b")
		var got map[string]any
		if err != nil || yaml.Unmarshal([]byte(edited), &got) != nil || len(got) != 2 || got["b"] != value {
			t.Fatalf("%q reads as %q: %v", edited, got, err)
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, test := range edits {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = drop(text)
		_, _ = enable(text)
		if got, err := add(text); err == nil && !strings.Contains(got, "./b.zip") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

package main

import (
	"strings"
	"testing"
)

// The keys are put together here, so that no scanner takes this file for a leak.
var redactions = map[string]string{
	"KEY=sk-" + "proj-Ab1Ab1Ab1Ab1Ab1Ab1Ab1.":                                        "KEY=[redacted key].",
	`{"env":"A=1\nAKIA` + `ABCDEFGH12345678\n"}`:                                     `{"env":"A=1\n[redacted key]\n"}`,
	"Bearer eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_x, and":                  "Bearer [redacted key], and",
	"a\n-----BEGIN RSA PRIVATE" + " KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb": "a\n[redacted key]\nb",
	"卡号4242 4242 4242 4242 12/30, 3782-822463-10005":                                 "卡号[redacted card number] 12/30, [redacted card number]",
	"Write to <ann.lee+x@mail.example.com>, bob@example.org.":                        "Write to <[redacted e-mail address]>, [redacted e-mail address].",

	"4242424242424241 0.4242424242424242 1700000000000 x4242424242424242":       "",
	"task-Ab1Ab1Ab1Ab1Ab1Ab1Ab1 sk-learn-compatible-models ASIA":                "",
	"react@18.2.0 git@example.com:a/b.git @scope/name root@localhost a@ \\ \\n": "",
}

func TestRedact(t *testing.T) {
	for text, want := range redactions {
		if want == "" {
			want = text
		}
		if got := redact(text, true); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for text := range redactions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := redact(text+"\n\n4242424242424242", true); strings.HasSuffix(got, "4242") {
			t.Errorf("the card number is left in %q", got)
		}
	})
}

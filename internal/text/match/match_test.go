package match

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnExcerptIsOneLineAroundTheFirstWord(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{"TEA green", "Green\n\ntea.", "Green tea."},
		{"龙井", strings.Repeat("茶", 30) + "龙井", "…" + strings.Repeat("茶", lead) + "龙井"},
		{"x", "İİİ x" + strings.Repeat("y", 200), "İİİ x" + strings.Repeat("y", tail-1) + "…"},
		{"tea coffee", "tea", ""},
		{" ", "tea", ""},
	} {
		if got, ok := Parse(c.query).Excerpt(c.text); got != c.want || ok != (c.want != "") {
			t.Errorf("%q in %q gives %q, want %q", c.query, c.text, got, c.want)
		}
	}
}

func FuzzTheQuickTestMissesNoMatch(f *testing.F) {
	for _, seed := range [][2]string{{"привет", "ПРИВЕТ"}, {`"a\b"`, `say "A\B"`}, {"<k>", "<\u212a>"}, {"龙井 ａ", "Ａ，龙井"}, {"\x1b", "\x1b"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, query, text string) {
		var data bytes.Buffer
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text)
		words := Parse(query)
		if _, ok := words.Excerpt(text); ok && utf8.ValidString(text) && !words.MayBeIn(data.Bytes()) {
			t.Errorf("%q is in %q, but not in %s", query, text, &data)
		}
	})
}

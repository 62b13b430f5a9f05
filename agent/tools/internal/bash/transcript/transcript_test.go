package transcript

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTextKeepsBothEndsWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		char := rapid.SampledFrom([]string{"a", "中", "😀"}).Draw(t, "char")
		length := rapid.OneOf(rapid.IntRange(0, 5*MaxChars), rapid.IntRange(MaxChars-40, MaxChars+40)).Draw(t, "length")
		output, transcript := "start"+strings.Repeat(char, length)+"end", &Transcript{}
		for rest, piece := output, rapid.IntRange(100, 200_000).Draw(t, "piece"); rest != ""; {
			n, err := transcript.Write([]byte(rest[:min(piece, len(rest))]))
			if rest = rest[n:]; err != nil {
				t.Fatal(err)
			}
		}
		text, whole := transcript.Text(2, nil), output+"\nExit Code: 2"
		if fits := utf8.RuneCountInString(whole) <= MaxChars; fits != (text == whole) || fits == strings.Contains(text, "the middle is cut") {
			t.Fatalf("fits: %v, but it gave %d of %d bytes", fits, len(text), len(whole))
		}
		if utf8.RuneCountInString(text) > MaxChars || strings.Contains(text, "\uFFFD") || !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "end\nExit Code: 2") {
			t.Fatalf("gave %d characters: %.20q…%q", utf8.RuneCountInString(text), text, text[len(text)-20:])
		}
	})
}

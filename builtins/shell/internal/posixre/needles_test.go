package posixre

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNoMatchIsRuledOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(most int, from ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	letters := []string{"a", "B", "b", "k", "K", "\u212a", "s", "ſ", "é", "É", "\ufffd", "ab"}
	ruledOut := 0
	for range 5000 {
		pattern := draw(5, append(letters, "|", "(a|Bk)", "(ab)", "+", "?", "*", ".", "[ab]", "{2}", "^")...)
		re, err := Compile(Options{Syntax: Extended, IgnoreCase: random.IntN(2) == 0}, pattern)
		for i := 0; err == nil && i < 10; i++ {
			text := draw(5+2*i, append(letters, "A", "\xff")...)
			if !re.MayMatch(text) {
				ruledOut++
				if re.linear.MatchString(text) {
					t.Fatalf("%s matches %q, and needs one of %s", re.linear, text, strings.Join(re.needles.texts, " "))
				}
			}
		}
	}
	if ruledOut < 1000 {
		t.Errorf("only %d texts were ruled out", ruledOut)
	}
}

func TestContainsAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = "aAbB\x00 @`\xc1\xe1"[random.IntN(10)]
		}
		return string(text)
	}
	for range 20_000 {
		text, needle := draw(random.IntN(70)), draw(1+random.IntN(20))
		if at := random.IntN(len(text) + 1); random.IntN(2) == 0 {
			text = text[:at] + needle + text[at:]
		}
		lower := lowerASCII(needle)
		if contains(text, needle, false) != strings.Contains(text, needle) || contains(text, lower, true) != strings.Contains(lowerASCII(text), lower) {
			t.Fatalf("%q in %q", needle, text)
		}
	}
}

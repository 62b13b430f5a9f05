package posixre

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// needles are texts, of which every match of a pattern has one. Looking for those is tens of times faster than matching.
type needles struct {
	texts []string // none if nothing is known
	fold  bool     // They are in lower case, and stand for either.
}

const maxNeedles = 8

// needlesOf takes a pattern that package regexp has compiled.
func needlesOf(source string) (n needles) {
	parsed, _ := syntax.Parse(source, syntax.Perl)
	n.texts = n.within(parsed)
	for i, text := range n.texts {
		if n.fold {
			n.texts[i] = lowerASCII(text)
		}
	}
	return n
}

func (n *needles) within(re *syntax.Regexp) (texts []string) {
	switch re.Op { //nolint:exhaustive // Nothing is known of the rest.
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		n.fold = n.fold || fold
		// U+FFFD matches any invalid byte, and k and s each have a third case outside ASCII.
		for part := range strings.FieldsFuncSeq(string(re.Rune), func(char rune) bool {
			return char == unicode.ReplacementChar || fold && (char > unicode.MaxASCII || strings.ContainsRune("kKsS", char))
		}) {
			texts = rarer(texts, []string{part})
		}
	case syntax.OpCapture, syntax.OpPlus:
		return n.within(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			texts = rarer(texts, n.within(part))
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			more := n.within(choice)
			if texts = append(texts, more...); more == nil || len(texts) > maxNeedles {
				return nil
			}
		}
	}
	return texts
}

// rarer picks the needles whose shortest is the longer.
func rarer(a, b []string) []string {
	shortest := func(texts []string) int {
		return len(slices.MinFunc(texts, func(x, y string) int { return len(x) - len(y) }))
	}
	if a == nil || b != nil && shortest(b) > shortest(a) {
		return b
	}
	return a
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if b-'A' < 26 {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

// MayMatch is false only if no part of text can match.
func (r *Regexp) MayMatch(text string) bool {
	if r.needles.texts == nil || r.bytes {
		return true
	}
	return slices.ContainsFunc(r.needles.texts, func(needle string) bool { return contains(text, needle, r.needles.fold) })
}

// contains is strings.Contains, which in a guest takes a byte at a time. This looks for
// the needle's two ends at sixteen places at once, and in either case.
func contains(text, needle string, fold bool) bool {
	const ones, highs, cases = 0x0101010101010101, 0x8080808080808080, 0x2020202020202020
	within := func(part string) bool {
		if fold {
			part = lowerASCII(part)
		}
		return strings.Contains(part, needle)
	}
	span := len(needle) - 1
	first, last := uint64(needle[0])*ones|cases, uint64(needle[span])*ones|cases
	candidates := func(starts, ends string) uint64 {
		differ := ((word(starts) | cases) ^ first) | ((word(ends) | cases) ^ last)
		return (differ - ones) &^ differ & highs
	}
	for ; len(text) >= span+16; text = text[16:] {
		starts, ends := text[:16], text[span:][:16]
		if candidates(starts, ends)|candidates(starts[8:], ends[8:]) != 0 && within(text[:span+16]) {
			return true
		}
	}
	return within(text)
}

func word(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }

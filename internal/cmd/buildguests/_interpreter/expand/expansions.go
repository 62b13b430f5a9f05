package expand

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/internal"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// InHashOrder puts the keys of an associative array in the order of bash's table, which
// has 1,024 buckets and hashes by FNV-1. Keys that share a bucket may be in another order.
func InHashOrder(keys iter.Seq[string]) []string {
	bucket := func(key string) int {
		hash := uint32(2166136261)
		for _, b := range []byte(key) {
			hash = hash*16777619 ^ uint32(int8(b))
		}
		return int(hash % 1024)
	}
	sorted := slices.Sorted(keys)
	slices.SortStableFunc(sorted, func(a, b string) int { return bucket(a) - bucket(b) })
	return sorted
}

func quoteAlways(text string) (string, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return syntax.Quote(text, syntax.LangBash)
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'", nil
}

var extendedOperator = regexp.MustCompile(`(^|[^\\])[?*+@!]\(`)

func (e *expander) isExtended(pat string) bool { return e.ExtGlob && extendedOperator.MatchString(pat) }

// remove is removePattern for a pattern that may be an extended one.
func (e *expander) remove(text, pat string, fromEnd, shortest bool) string {
	if !e.isExtended(pat) {
		return removePattern(text, pat, fromEnd, shortest)
	}
	matches, err := internal.ExtendedPatternMatcher(pat, pattern.EntireString|pattern.ExtendedOperators)
	for i := 0; i <= len(text) && err == nil; i++ {
		at := i
		if fromEnd == shortest {
			at = len(text) - i
		}
		if fromEnd && matches(text[at:]) {
			return text[:at]
		} else if !fromEnd && matches(text[:at]) {
			return text[at:]
		}
	}
	return text
}

// patternMode is for the pattern of ${x/…}.
func (e *expander) patternMode() pattern.Mode {
	if e.ExtGlob {
		return pattern.ExtendedOperators
	}
	return 0
}

func (e *expander) withoutHidden(pat string, matches func(string) bool) func(string) bool {
	if e.DotGlob || !strings.HasPrefix(pat, "!(") {
		return matches
	}
	return func(name string) bool { return !strings.HasPrefix(name, ".") && matches(name) }
}

// matchMark stands for the match in a replacement. It is not a character that any text should have.
const matchMark = "\uFDD0"

var ampersand = regexp.MustCompile(`\\.|&`)

func (e *expander) replacement(word *syntax.Word) (string, error) {
	if word == nil {
		return "", nil
	}
	mark := func(text string) string {
		return ampersand.ReplaceAllStringFunc(text, func(found string) string {
			if found == "&" {
				return matchMark
			}
			return found
		})
	}
	marked := &syntax.Word{Parts: slices.Clone(word.Parts)}
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			marked.Parts[i] = &syntax.Lit{Value: mark(part.Value)}
		case *syntax.ParamExp, *syntax.CmdSubst:
			value, err := e.literal(&syntax.Word{Parts: []syntax.WordPart{part}})
			if err != nil {
				return "", err
			}
			marked.Parts[i] = &syntax.SglQuoted{Value: strings.ReplaceAll(mark(value), `\&`, "&")}
		}
	}
	return e.literal(marked)
}

func withMatch(replacement, match string) string {
	return strings.ReplaceAll(replacement, matchMark, match)
}

// quotedOperand gives the fields of the word in ${x:-word} or ${x:+word}, if that is chosen and has quotes.
func (e *expander) quotedOperand(pe *syntax.ParamExp, p *param) (fields []string, ok bool, err error) {
	if pe.Exp == nil || pe.Exp.Word == nil || !slices.ContainsFunc(pe.Exp.Word.Parts, isQuoted) {
		return nil, false, nil
	}
	word, ok, err := e.operandWord(pe, p)
	if !ok || word == nil || err != nil {
		return nil, false, err
	}
	// The parser leaves the blanks between the word's fields in its literal parts.
	words := []*syntax.Word{{}}
	for _, part := range word.Parts {
		last := words[len(words)-1]
		lit, isLiteral := part.(*syntax.Lit)
		if !isLiteral {
			last.Parts = append(last.Parts, part)
			continue
		}
		for i, piece := range strings.Split(lit.Value, " ") {
			if i > 0 {
				last = &syntax.Word{}
				words = append(words, last)
			}
			if piece != "" {
				last.Parts = append(last.Parts, &syntax.Lit{Value: piece})
			}
		}
	}
	fields, err = Fields(&e.Config, slices.DeleteFunc(words, func(w *syntax.Word) bool { return w.Parts == nil })...)
	return fields, true, err
}

func isQuoted(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	}
	return false
}

// refuseBytes is for the locale C, in which bash would count bytes where the library counts characters.
func (e *expander) refuseBytes(pe *syntax.ParamExp, p param) error {
	if !pe.Length && pe.Slice == nil || e.envGet("LC_ALL") != "C" || !strings.ContainsFunc(p.vr.Str, func(char rune) bool { return char > unicode.MaxASCII }) {
		return nil
	}
	return internal.Fatalf("bash: counting the bytes of $%s under LC_ALL=C is not supported in this sandbox: use wc -c or xxd", p.name)
}

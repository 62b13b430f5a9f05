// Package posixre compiles the regular expressions of grep, sed and awk. They run
// on package regexp, in linear time, unless they need backtracking.
package posixre

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// Syntax is a dialect of regular expression.
type Syntax int

// Awk is Extended, except that a backslash escapes within brackets too. Emacs, which
// find has, is Basic, except that + and ? need no backslash.
const (
	Basic Syntax = iota
	Extended
	Awk
	Emacs
	Fixed
	Perl
)

// Options say how to read and match a pattern.
type Options struct {
	Syntax     Syntax
	IgnoreCase bool
	// Word and Line make a match count only if it is a whole one of those.
	Word, Line bool
	// Multiline lets ^ and $ match at a newline.
	Multiline bool
	// NoControls is for grep and bash, to which \t, \n and the like are not control characters.
	NoControls bool
	// Bytes makes each byte a character, and only those of ASCII members of a class.
	Bytes bool
}

// Regexp is a compiled pattern. It has both engines if it has \b, which to the
// linear one knows only the letters of ASCII.
type Regexp struct {
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	literal      string // the whole pattern, if that is plain text
	needles      needles
	bytes        bool
}

// Compile gives a Regexp that matches wherever any of the patterns does.
func Compile(o Options, patterns ...string) (*Regexp, error) {
	backtracks := o.Syntax == Perl
	parts := make([]string, len(patterns))
	for i, pattern := range patterns {
		if o.Bytes {
			pattern = widened(pattern)
		}
		switch o.Syntax {
		case Fixed:
			parts[i] = regexp.QuoteMeta(pattern)
		case Perl:
			parts[i] = keepMark.ReplaceAllStringFunc(pattern, func(escape string) string {
				return strings.Replace(escape, `\K`, "(?<keep>)", 1)
			})
		default:
			t := translator{rest: pattern, syntax: o.Syntax, noControls: o.NoControls, bytes: o.Bytes}
			if err := t.translate(); err != nil {
				return nil, err
			}
			parts[i], backtracks = string(t.out), backtracks || t.backtracks
		}
	}
	source := strings.Join(parts, "|")
	if o.Line {
		source = `^(?:` + source + `)\z`
	} else if o.Word && plainWords.MatchString(source) {
		source = `\b(?:` + source + `)\b`
	} else if o.Word {
		source, backtracks = `(?<![\p{L}\d_])(?:`+source+`)(?![\p{L}\d_])`, true
	}
	if o.IgnoreCase {
		source = "(?i)" + source
	}
	if o.Multiline {
		source = "(?m)" + source
	} else if o.Syntax != Perl {
		source = "(?s)" + source
	}
	r := &Regexp{bytes: o.Bytes}
	var err error
	if backtracks || strings.Contains(source, `\b`) || strings.Contains(source, `\B`) {
		r.backtracking, err = regexp2.Compile(source, regexp2.RE2)
		if backtracks || err != nil {
			return r, err
		}
	}
	if r.linear, err = regexp.Compile(source); err != nil {
		return nil, err
	}
	r.linear.Longest()
	r.needles = needlesOf(source)
	if plain := strings.TrimPrefix(source, "(?s)"); regexp.QuoteMeta(plain) == plain {
		r.literal = plain
	}
	return r, nil
}

func (r *Regexp) isLinearFor(text string) bool {
	return r.backtracking == nil || r.linear != nil && !strings.ContainsFunc(text, func(char rune) bool { return char > unicode.MaxASCII })
}

var (
	keepMark   = regexp.MustCompile(`\\.`)
	plainWords = regexp.MustCompile(`^\w+(\|\w+)*$`)
)

// Match reports whether text has a match.
func (r *Regexp) Match(text string) bool {
	if r.bytes {
		text = widened(text)
	}
	if r.literal != "" {
		return strings.Contains(text, r.literal)
	} else if !r.MayMatch(text) {
		return false
	} else if r.isLinearFor(text) {
		return r.linear.MatchString(text)
	}
	matched, _ := r.backtracking.MatchString(text) // It fails only at a time limit, and has none.
	return matched
}

// Groups is how many groups the pattern has.
func (r *Regexp) Groups() int {
	if r.linear != nil {
		return r.linear.NumSubexp()
	}
	return len(r.backtracking.GetGroupNumbers()) - 1
}

// FindAll is regexp's FindAllStringSubmatchIndex.
func (r *Regexp) FindAll(text string, n int) [][]int {
	if !r.bytes {
		return r.findAll(text, n)
	}
	wide := widened(text)
	all := r.findAll(wide, n)
	if len(wide) == len(text) {
		return all
	}
	offsets, count := make([]int, len(wide)+1), 0 // in text, of each character of wide
	for i := range wide + " " {
		offsets[i], count = count, count+1
	}
	for _, match := range all {
		for i, at := range match {
			if at >= 0 {
				match[i] = offsets[at]
			}
		}
	}
	return all
}

// widened makes each byte the character that has its number.
func widened(text string) string {
	wide := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		wide = utf8.AppendRune(wide, rune(b))
	}
	return string(wide)
}

func (r *Regexp) findAll(text string, n int) (all [][]int) {
	if r.isLinearFor(text) {
		return r.linear.FindAllStringSubmatchIndex(text, n)
	}
	var offsets []int // of each character, by which regexp2 counts
	for i := range text {
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(text))
	for m, _ := r.backtracking.FindStringMatch(text); m != nil && len(all) != n; m, _ = r.backtracking.FindNextMatch(m) {
		var match []int
		for _, group := range m.Groups() {
			if len(group.Captures) == 0 {
				match = append(match, -1, -1)
				continue
			}
			match = append(match, offsets[group.Index], offsets[group.Index+group.Length])
			if group.Name == "keep" {
				match[0] = offsets[group.Index]
			}
		}
		if len(all) == 0 || match[1] > all[len(all)-1][1] {
			all = append(all, match)
		}
	}
	return all
}

// Group gives the text of one group of a match from FindAll.
func Group(text string, match []int, group int) string {
	if 2*group >= len(match) || match[2*group] < 0 {
		return ""
	}
	return text[match[2*group]:match[2*group+1]]
}

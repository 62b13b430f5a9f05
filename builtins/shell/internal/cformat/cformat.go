// Package cformat has C's printf directives and backslash escapes, which the
// shell's printf, echo, awk, seq and others share.
package cformat

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Directive is one conversion, such as %-8.2f.
type Directive struct {
	Flags string
	// Precision is below zero if there is none.
	Width, Precision int
	// Verb is zero if the format ended first.
	Verb byte
}

// Cut reads the directive at the start of format, whose "%" has been taken off.
// star gives the number for a "*".
func Cut(format string, star func() int) (d Directive, rest string) {
	const most = 1_000_000 // as in package fmt
	rest = strings.TrimLeft(format, "-+ #0'")
	d.Flags = strings.ReplaceAll(format[:len(format)-len(rest)], "'", "") // C.UTF-8 groups no digits
	number := func() (n int) {
		if after, ok := strings.CutPrefix(rest, "*"); ok {
			rest, n = after, star()
		} else {
			after = strings.TrimLeft(rest, "0123456789")
			n, _ = strconv.Atoi(rest[:len(rest)-len(after)])
			rest = after
		}
		return max(-most, min(n, most))
	}
	d.Width, d.Precision = number(), -1
	if d.Width < 0 {
		d.Width, d.Flags = -d.Width, d.Flags+"-"
	}
	if after, ok := strings.CutPrefix(rest, "."); ok {
		rest = after
		d.Precision = number()
	}
	rest = strings.TrimLeft(rest, "lL")
	if rest != "" {
		d.Verb, rest = rest[0], rest[1:]
	}
	return d, rest
}

func (d Directive) sprint(verb byte, value any) string {
	if d.Precision < 0 {
		return fmt.Sprintf("%"+d.Flags+"*"+string(verb), d.Width, value)
	}
	return fmt.Sprintf("%"+d.Flags+"*.*"+string(verb), d.Width, d.Precision, value)
}

// IsInt and IsFloat report which kind of number the verb takes.
func (d Directive) IsInt() bool   { return strings.IndexByte("diouxX", d.Verb) >= 0 }
func (d Directive) IsFloat() bool { return strings.IndexByte("eEfFgG", d.Verb) >= 0 }

// Int formats for a verb that IsInt.
func (d Directive) Int(n int64) string {
	switch d.Verb {
	case 'd', 'i':
		return d.sprint('d', n)
	case 'u':
		return d.sprint('d', uint64(n))
	}
	return d.sprint(d.Verb, uint64(n))
}

// Float formats for a verb that IsFloat.
func (d Directive) Float(f float64) string {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return d.Pad(strings.ToLower(fmt.Sprint(f)), 0)
	}
	if d.Precision < 0 {
		d.Precision = 6
	}
	return d.sprint(d.Verb, f)
}

// LongFloat is Float for the digits that gave f. It rounds as C's long double does on x86,
// which is what bash computes with: 2.675 is a little more there, and a little less in a double.
func (d Directive) LongFloat(f float64, digits string) string {
	if f == 0 || math.IsInf(f, 0) || strings.Contains(d.Flags, "#") {
		return d.Float(f)
	}
	long, _, err := big.ParseFloat(digits, 10, 64, big.ToNearestEven)
	if err != nil {
		return d.Float(f)
	} else if d.Precision < 0 {
		d.Precision = 6
	}
	return d.sprint(d.Verb, long)
}

// Pad fills text out to the width. Its length is in characters, plus extra.
func (d Directive) Pad(text string, extra int) string {
	padding := strings.Repeat(" ", max(0, d.Width-utf8.RuneCountInString(text)-extra))
	if strings.Contains(d.Flags, "-") {
		return text + padding
	}
	return padding + text
}

// Escape reads the escape at the start of text, whose backslash has been taken
// off. One that means nothing stands for itself, backslash and all.
func Escape(text string) (value, rest string) {
	if text == "" {
		return `\`, ""
	}
	if i := strings.IndexByte(`abefnrtv\`, text[0]); i >= 0 {
		return "\a\b\x1b\f\n\r\t\v\\"[i : i+1], text[1:]
	}
	digits, base, most := text[1:], 16, 2
	switch text[0] {
	case 'x':
	case 'u':
		most = 4
	case 'U':
		most = 8
	default:
		digits, base, most = text, 8, 3
	}
	for length := min(most, len(digits)); length > 0; length-- {
		if n, err := strconv.ParseUint(digits[:length], base, 32); err != nil {
			continue
		} else if most > 3 {
			return string(rune(n)), digits[length:]
		} else {
			return string([]byte{byte(n)}), digits[length:]
		}
	}
	return `\`, text
}

// Unescape replaces every escape in text.
func Unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		before, text = Escape(after)
		out.WriteString(before)
	}
}

// Number reads the longest decimal number at the start of text, as strtod does.
// rest is all of text if there is none.
func Number(text string) (n float64, rest string) {
	trimmed := strings.TrimLeft(text, " \t\n\r")
	end := 0
	skip := func(set string, most int) (count int) {
		for ; count != most && end < len(trimmed) && strings.IndexByte(set, trimmed[end]) >= 0; count++ {
			end++
		}
		return count
	}
	const digits = "0123456789"
	skip("+-", 1)
	count := skip(digits, -1)
	skip(".", 1)
	if count+skip(digits, -1) == 0 {
		return 0, text
	}
	if mantissa := end; skip("eE", 1) > 0 {
		skip("+-", 1)
		if skip(digits, -1) == 0 {
			end = mantissa
		}
	}
	n, _ = strconv.ParseFloat(trimmed[:end], 64) // out of range is infinite
	return n, trimmed[end:]
}

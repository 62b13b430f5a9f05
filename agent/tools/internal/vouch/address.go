package vouch

import (
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxAddress is the longest address that web_fetch takes, in characters.
const maxAddress = 8000

// Address is a web address in the one spelling that is compared and fetched, so that the
// choice between two spellings can carry nothing to the host.
type Address struct {
	// URL is ASCII, with its scheme and host in lower case, and a path.
	URL string
	// Host has the port, if the address gives one.
	Host string
}

var addressParts = regexp.MustCompile(`^((?i:https?)://)([^/?#]*@)?([^/?#@]+)(?:/(.*)|([?#].*))?$`)

// Parse reads an address that starts with http:// or https://.
func Parse(text string) (Address, bool) {
	parts := addressParts.FindStringSubmatch(escape(strings.TrimSpace(text), func(r rune) bool { return r > ' ' && r <= '~' }))
	if parts == nil {
		return Address{}, false
	}
	a := Address{Host: strings.ToLower(parts[3])}
	a.URL = strings.ToLower(parts[1]) + parts[2] + a.Host + "/" + parts[4] + parts[5]
	// This refuses what parsers disagree on, such as a backslash before the path.
	if _, err := url.Parse(a.URL); err != nil {
		return Address{}, false
	}
	return a, true
}

// escape percent-encodes each character that keep refuses.
func escape(text string, keep func(rune) bool) string {
	var escaped []byte
	for _, r := range text {
		if keep(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, b := range utf8.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
	}
	return string(escaped)
}

// visible is an address as a person is shown it, with nothing that could hide or reorder a part of it.
func visible(text string) string {
	return escape(strings.TrimSpace(text), func(r rune) bool {
		return unicode.IsPrint(r) && r != ' ' && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	})
}

var (
	withScheme = regexp.MustCompile(`(?i)https?://`)
	// People leave the scheme out.
	asTyped = regexp.MustCompile(`(?i)https?://|(?:[a-z0-9-]+\.)+[a-z]{2,}\b`)
)

// readings yields each address in text that begins with a match of start. Prose does not mark
// where one ends, so each comes as the ways to read it, the shortest last.
func readings(text string, start *regexp.Regexp) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for rest := text; ; {
			match := start.FindStringIndex(rest)
			if match == nil {
				return
			}
			end := match[1] + addressEnd(rest[match[1]:])
			whole := rest[match[0]:end]
			rest = rest[end:]
			if len(whole) > maxAddress*utf8.UTFMax {
				continue
			}
			// Chinese and Japanese have no space between an address and the next word.
			ascii := whole
			if i := strings.IndexFunc(whole, func(r rune) bool { return r > unicode.MaxASCII }); i >= 0 {
				ascii = whole[:i]
			}
			const punctuation = ".,;:!?'*_~"
			ways := []string{whole}
			for _, way := range []string{strings.TrimRight(whole, punctuation), strings.TrimRight(ascii, punctuation)} {
				if way != ways[len(ways)-1] {
					ways = append(ways, way)
				}
			}
			if !yield(ways) {
				return
			}
		}
	}
}

// addressEnd gives the length of the longest start of text that could be the rest of an address.
func addressEnd(text string) int {
	depth := 0
	for i, r := range text {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		}
		inList := (r == ',' || r == ';') && (strings.HasPrefix(text[i+1:], "http://") || strings.HasPrefix(text[i+1:], "https://"))
		foreignMark := r > unicode.MaxASCII && unicode.In(r, unicode.Po, unicode.Ps, unicode.Pe, unicode.Pi, unicode.Pf)
		if depth < 0 || inList || foreignMark || unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("<>\"`\\", r) {
			return i
		}
	}
	return len(text)
}

var escaped = regexp.MustCompile(`%(?:25)*([0-9a-fA-F]{2})`)

// fold undoes what a server may do to text that it repeats: any depth of percent-encoding, and letter case.
func fold(text string) string {
	decoded := escaped.ReplaceAllStringFunc(text, func(code string) string {
		b, _ := url.PathUnescape("%" + code[len(code)-2:]) // the pattern has checked it
		return b
	})
	return strings.ToLower(strings.ReplaceAll(decoded, "+", " "))
}

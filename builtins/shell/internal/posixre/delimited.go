package posixre

import (
	"regexp"
	"strings"
)

// CutDelimited gives the pattern before the first delimiter that is neither escaped
// nor within brackets, as in s/…/ and /…/. An escaped one loses its backslash.
func CutDelimited(text string, delimiter byte) (pattern, rest string, closed bool) {
	var out strings.Builder
	for len(text) > 0 && text[0] != '\n' {
		length := 1
		switch {
		case text[0] == delimiter:
			return out.String(), text[1:], true
		case text[0] == '\\' && len(text) > 1 && text[1] == delimiter:
			text = text[1:]
		case text[0] == '\\' && len(text) > 1:
			length = 2
		case text[0] == '[':
			length = max(1, len(bracketed.FindString(text)))
		}
		out.WriteString(text[:length])
		text = text[length:]
	}
	return "", text, false
}

var bracketed = regexp.MustCompile(`^\[\^?\]?(\[:\w+:\]|[^\]\n])*\]`)

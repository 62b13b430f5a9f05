// Package excerpt measures and shortens text for a model's context. Lengths are in characters.
package excerpt

import "unicode/utf8"

// Head returns the first n characters of text.
func Head(text string, n int) string {
	for i := range text {
		n--
		if n < 0 {
			return text[:i]
		}
	}
	return text
}

// Tail returns the last n characters of text.
func Tail(text string, n int) string {
	start := len(text)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}

// Ends returns text if it has at most n characters, and otherwise that many from its
// start and its end, with a mark between them.
func Ends(text string, n int) string {
	if len(Head(text, n)) == len(text) {
		return text
	}
	return Head(text, n-n/3) + "\n[…]\n" + Tail(text, n/3)
}

// BytesPerToken is the rate at which Tokens counts. It is near the truth for English, and
// for Chinese, whose characters take three bytes and a little less than a token.
const BytesPerToken = 4

// Tokens estimates how many tokens text takes, without reading it.
func Tokens(text string) int { return (len(text) + BytesPerToken - 1) / BytesPerToken }

// Package match finds what a person typed into a search box. A word matches anywhere in a text
// and in any case, so it needs no dictionary for languages that are written without spaces.
package match

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// An excerpt has so many characters before the word that it is for, and so many from there on.
const (
	lead = 16
	tail = 100
)

// Words must all be in a text for it to match. With none, no text does. It is for one goroutine.
type Words struct {
	words   []string // in lower case
	encoded [][]byte // the same, as they stand in a JSON string
	buffer  []byte
}

// Parse splits a query at its spaces.
func Parse(query string) *Words {
	w := &Words{words: strings.Fields(strings.ToLower(query))}
	for _, word := range w.words {
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(word) // A string always encodes.
		w.encoded = append(w.encoded, quoted.Bytes()[1:quoted.Len()-len("\"\n")])
	}
	return w
}

// MayBeIn is false only if no string in some JSON can match. It is much cheaper than decoding
// the JSON, which must be as encoding/json writes it without HTML escapes.
func (w *Words) MayBeIn(data []byte) bool {
	w.buffer = appendLower(w.buffer[:0], data)
	for _, word := range w.encoded {
		if !bytes.Contains(w.buffer, word) {
			return false
		}
	}
	return len(w.words) > 0
}

// appendLower is bytes.ToLower that skips the tables for ASCII, and for U+3000 to U+9FFF, where
// Chinese and Japanese are and no letter has a case.
func appendLower(buffer, data []byte) []byte {
	buffer = append(buffer, data...)
	for i, b := range buffer {
		switch {
		case b-'A' < 26:
			buffer[i] = b + 'a' - 'A'
		case b >= 0xC0 && (b < 0xE3 || b > 0xE9):
			if r, _ := utf8.DecodeRune(buffer[i:]); unicode.ToLower(r) != r {
				return bytes.ToLower(data) // The letter's length may change.
			}
		}
	}
	return buffer
}

// Excerpt reports whether text matches, and returns the part around the first word as one line.
func (w *Words) Excerpt(text string) (string, bool) {
	lower := strings.ToLower(text)
	for _, word := range w.words {
		if !strings.Contains(lower, word) {
			return "", false
		}
	}
	if len(w.words) == 0 {
		return "", false
	}
	// Lowering keeps the number of characters, though not of bytes.
	before := excerpt.Head(text, utf8.RuneCountInString(lower[:strings.Index(lower, w.words[0])]))
	start, rest := excerpt.Tail(before, lead), excerpt.Head(text[len(before):], tail)
	line := strings.Join(strings.Fields(start+rest), " ")
	if len(start) < len(before) {
		line = "…" + line
	}
	if len(before)+len(rest) < len(text) {
		line += "…"
	}
	return line, true
}

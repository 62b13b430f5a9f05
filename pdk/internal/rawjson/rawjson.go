// Package rawjson walks JSON that is known to be valid, without reflection or
// allocation. In a guest that is many times cheaper than decoding it to a map.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// Members yields the decoded keys and the raw values of a valid object.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for rest := inside(object); len(rest) > 0; {
			var key, value []byte
			key, rest = cut(rest)
			value, rest = cut(rest)
			if !yield(Text(key), value) {
				return
			}
		}
	}
}

// Elements yields the raw values of a valid array.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := inside(array); len(rest) > 0; {
			var value []byte
			value, rest = cut(rest)
			if !yield(value) {
				return
			}
		}
	}
}

// Text decodes a valid string. The result may share its memory.
func Text(quoted []byte) []byte {
	if text := quoted[1 : len(quoted)-1]; bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		return text
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it is valid
	return []byte(text)
}

func inside(container []byte) []byte {
	container = bytes.TrimSpace(container)
	return bytes.TrimSpace(container[1 : len(container)-1])
}

// cut splits a list of values at its first comma or colon outside any of them.
func cut(list []byte) (first, rest []byte) {
	depth := 0
	for i := 0; i < len(list); i++ {
		switch list[i] {
		case '"':
			i = closingQuote(list, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',', ':':
			if depth == 0 {
				return bytes.TrimSpace(list[:i]), list[i+1:]
			}
		}
	}
	return bytes.TrimSpace(list), nil
}

// closingQuote gives the index at which the valid string that opens at i ends.
func closingQuote(text []byte, i int) int {
	for i++; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// Package rawjson walks JSON that is known to be valid, without reflection or
// allocation. In a guest that is many times cheaper than decoding it to a map.
package rawjson

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math/bits"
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
	text := quoted[1 : len(quoted)-1]
	if rest := text[plain(text):]; len(rest) == 0 || bytes.IndexByte(rest, '\\') < 0 && utf8.Valid(rest) {
		return text
	}
	var decoded string
	_ = json.Unmarshal(quoted, &decoded) // it is valid
	return []byte(decoded)
}

func inside(container []byte) []byte {
	container = Trim(container)
	return Trim(container[1 : len(container)-1])
}

// Trim is bytes.TrimSpace for JSON, and small enough to be inlined.
func Trim(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// plain counts the bytes before the first quote, backslash or byte past ASCII. It takes
// eight at a time, since in a guest each turn of a loop costs some forty instructions.
func plain(text []byte) (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		if found := (word | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) & highs; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] != '"' && text[n] != '\\' && text[n] < utf8.RuneSelf {
		n++
	}
	return n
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
				return Trim(list[:i]), list[i+1:]
			}
		}
	}
	return Trim(list), nil
}

// closingQuote gives the index at which the valid string that opens at i ends.
func closingQuote(text []byte, i int) int {
	for i += 1 + plain(text[i+1:]); text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

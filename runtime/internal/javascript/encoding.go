package javascript

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// maxTranscoded is the size of the largest response. It bounds the host's copy, which may be three times as long.
const maxTranscoded = 8 << 20

// lookUp reads a label of the WHATWG Encoding standard, as TextDecoder does.
func lookUp(label []byte) (e encoding.Encoding, name string, known bool) {
	const longest = 64
	e, err := htmlindex.Get(string(label[:min(len(label), longest)]))
	if err == nil {
		name, err = htmlindex.Name(e)
	}
	return e, name, err == nil && name != "replacement"
}

func encodingName(label []byte) (status byte, value []byte) {
	_, name, known := lookUp(label)
	if !known {
		return statusNotFound, nil
	}
	return 0, []byte(name)
}

// transcode gives text as UTF-8. Bytes that are invalid become U+FFFD or, if fatal, an error.
func transcode(label []byte, fatal bool, text []byte) (status byte, value []byte) {
	e, name, known := lookUp(label)
	switch {
	case !known:
		return statusNotFound, nil
	case len(text) > maxTranscoded:
		return statusLimit, []byte("text that is not valid UTF-8 can be decoded only 8 MiB at a time")
	}
	decoded, err := e.NewDecoder().Bytes(text)
	if err == nil && fatal && bytes.ContainsRune(decoded, utf8.RuneError) {
		// The text may hold that character itself, and then it encodes to the same bytes again.
		if again, _ := e.NewEncoder().Bytes(decoded); !bytes.Equal(again, text) {
			err = encoding.ErrInvalidUTF8
		}
	}
	if err != nil {
		return statusMalformed, []byte("the bytes are not valid " + name)
	}
	return 0, decoded
}

package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// blobs has each long string of a thread once, however often its log and its rows repeat it.
// They are the thread's own, so they go when it does and need no count of references.
const blobs kv.Table = "blobs" // by user id, thread id, then the SHA-256

// In a stored record or row, a reference stands for a blob. It is a zero byte, which no JSON
// has, then the blob's digest and its length.
const (
	minBlob       = 4 << 10
	referenceSize = 1 + sha256.Size + 4
)

var errDamagedBlob = errors.New("damaged record: a long part of it is missing")

type digest = [sha256.Size]byte

// part is a stretch of some data that could be a blob.
type part struct {
	from, to int
	digest   digest
}

// longParts finds the contents of the long strings in JSON. It leaves out the start of a data URL,
// so that a picture is one blob with or without that. Data with a zero byte is one part.
func longParts(data []byte) (parts []part) {
	add := func(from, to int) { parts = append(parts, part{from, to, sha256.Sum256(data[from:to])}) }
	if bytes.IndexByte(data, 0) >= 0 {
		add(0, len(data))
		return parts
	}
	for at := 0; len(data)-at > minBlob; {
		opening := bytes.IndexByte(data[at:], '"')
		if opening < 0 {
			break
		}
		from := at + opening + 1
		to := from + stringLength(data[from:])
		if to-from >= minBlob {
			if prefix, _, found := bytes.Cut(data[from:from+100], []byte(";base64,")); found {
				from += len(prefix) + len(";base64,")
			}
			add(from, to)
		}
		at = to + 1
	}
	return parts
}

// stringLength counts the bytes before the first quote that is not escaped.
func stringLength(text []byte) int {
	for at := 0; ; at++ {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			return len(text)
		}
		at += quote
		if backslashes := at - len(bytes.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}

// withReferences returns data with a reference in the place of each of parts.
func withReferences(data []byte, parts []part) []byte {
	if len(parts) == 0 {
		return data
	}
	var stored []byte
	at := 0
	for _, p := range parts {
		stored = append(append(append(stored, data[at:p.from]...), 0), p.digest[:]...)
		stored = binary.BigEndian.AppendUint32(stored, uint32(p.to-p.from))
		at = p.to
	}
	return append(stored, data[at:]...)
}

// walk passes on the pieces of what withReferences made, in order.
func walk(stored []byte, text func([]byte), blob func(d digest, length int)) error {
	for {
		at := bytes.IndexByte(stored, 0)
		if at < 0 {
			text(stored)
			return nil
		}
		if len(stored)-at < referenceSize {
			return errDamagedBlob
		}
		text(stored[:at])
		blob(digest(stored[at+1:]), int(binary.BigEndian.Uint32(stored[at+1+sha256.Size:])))
		stored = stored[at+referenceSize:]
	}
}

// outline returns stored without its blobs, and its size with them.
func outline(stored []byte) (short []byte, size int, err error) {
	if bytes.IndexByte(stored, 0) < 0 {
		return stored, len(stored), nil
	}
	err = walk(stored, func(text []byte) { short = append(short, text...) }, func(_ digest, length int) { size += length })
	return short, size + len(short), err
}

func blobKey(thread []byte, d digest) []byte { return slices.Concat(thread, d[:]) }

// putBlobs stores those parts of data that the thread has not got yet.
func putBlobs(tx *meter, thread, data []byte, parts []part) error {
	for _, p := range parts {
		found, err := tx.Has(blobs, blobKey(thread, p.digest))
		if err == nil && !found {
			err = tx.replace(blobs, blobKey(thread, p.digest), 0, data[p.from:p.to])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// An expander fetches blobs when so many values, or so many bytes, are waiting for them.
const (
	expandValues = 256
	expandBytes  = 2 << 20
)

// expander puts the blobs back into stored values, and passes each on. It fetches
// those of several values at once, since each fetch may be a round trip.
type expander struct {
	tx     kv.Tx
	thread []byte
	each   func([]byte) error

	waiting [][]byte
	keys    [][]byte // of their blobs, in order
	size    int
	err     error
}

// add reports whether all is well so far.
func (e *expander) add(stored []byte) bool {
	e.waiting = append(e.waiting, stored)
	e.size += len(stored)
	e.err = walk(stored, func([]byte) {}, func(d digest, length int) {
		e.keys = append(e.keys, blobKey(e.thread, d))
		e.size += length
	})
	if len(e.keys) == 0 || len(e.waiting) == expandValues || e.size >= expandBytes {
		e.err = e.flush()
	}
	return e.err == nil
}

// flush passes on all that is waiting, and gives the first error that there has been.
func (e *expander) flush() error {
	if e.err != nil {
		return e.err
	}
	found := make([][]byte, len(e.keys))
	err := e.tx.GetAll(blobs, e.keys, func(i int, blob []byte) bool {
		found[i] = blob
		return true
	})
	for i := 0; i < len(e.waiting) && err == nil; i++ {
		var pieces [][]byte
		_ = walk(e.waiting[i], func(text []byte) { pieces = append(pieces, text) }, func(_ digest, length int) { // add has checked it
			if len(found[0]) != length {
				err = errDamagedBlob
			}
			pieces, found = append(pieces, found[0]), found[1:]
		})
		if err == nil && len(pieces) == 1 {
			err = e.each(pieces[0])
		} else if err == nil {
			err = e.each(slices.Concat(pieces...))
		}
	}
	e.waiting, e.keys, e.size = e.waiting[:0], nil, 0
	return err
}

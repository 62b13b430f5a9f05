package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
)

// sampleBytes is how much of a file's start tells whether it is text, and how its lines end.
const sampleBytes = 4096

// convertHint ends each note on a file that is not UTF-8.
const convertHint = "Convert a copy with iconv in bash, naming the encoding that it is in, such as GBK, BIG5, SHIFT_JIS or WINDOWS-1252: " +
	"iconv -f GBK -t UTF-8 FILE > COPY"

var errBinary = errors.New("it is not a text file")

// textFile reads lines of any length in bounded memory.
type textFile struct {
	io.Closer
	text *bufio.Reader
	// last is the byte that ends a line.
	last byte
	line []byte
}

func openText(name string) (*textFile, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	f := &textFile{Closer: file, text: bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 32<<10), last: '\n'}
	start, err := f.text.Peek(sampleBytes)
	if err == nil || errors.Is(err, io.EOF) {
		err = nil
		if isBinary(start) {
			err = fmt.Errorf("%s: %w", name, errBinary)
		}
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	if lineEnding(start) == "\r" {
		f.last = '\r'
	}
	return f, nil
}

// isBinary judges a file by its start. Exports from databases have stray NULs, or are padded with
// them after the last line. So a NUL counts only among many more, or among other control bytes.
func isBinary(start []byte) bool {
	if unpadded := bytes.TrimRight(start, "\x00"); bytes.HasSuffix(unpadded, []byte("\n")) {
		start = unpadded
	}
	var nuls, controls int
	for _, b := range start {
		if b == 0 {
			nuls++
		} else if b < '\a' || b > '\r' && b < '\x1a' {
			controls++
		}
	}
	return nuls > len(start)/4 || nuls > 0 && controls > len(start)/100
}

// next gives up to limit bytes of the next line, and whether that is all of it. A whole line that
// has an ending has "\n". It is valid until the next call. After the last line the error is io.EOF.
func (f *textFile) next(limit int) (line []byte, whole bool, err error) {
	f.line, err = f.line[:0], bufio.ErrBufferFull
	length := 0
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = f.text.ReadSlice(f.last)
		length += len(part)
		if len(f.line)+len(part) > cap(f.line) && len(f.line) < limit {
			// A guest's memory never shrinks, so it grows in few steps.
			f.line = append(make([]byte, 0, min(limit, 4*length)), f.line...)
		}
		f.line = append(f.line, part[:min(len(part), limit-len(f.line))]...)
	}
	if err != nil && (length == 0 || !errors.Is(err, io.EOF)) {
		return nil, false, err
	}
	if rest, ok := bytes.CutSuffix(f.line, []byte{f.last}); ok {
		f.line = append(bytes.TrimSuffix(rest, []byte("\r")), '\n')
	}
	return f.line, length <= limit, nil
}

// skip passes over up to n characters of the next line, and returns how many it had.
func (f *textFile) skip(n int) int {
	for skipped := range n {
		char, _, err := f.text.ReadRune()
		if err != nil || char == rune(f.last) {
			return skipped
		}
	}
	return n
}

// lineEnding is CRLF if text has one, and CR, as in a Macintosh CSV file, only if it has no LF.
func lineEnding(text []byte) string {
	for _, ending := range []string{"\r\n", "\n"} {
		if bytes.Contains(text, []byte(ending)) {
			return ending
		}
	}
	if bytes.Contains(bytes.TrimSuffix(text, []byte("\r")), []byte("\r")) { // the last may be half of a CRLF
		return "\r"
	}
	return "\n"
}

// textOf gives the file that has name's text: itself, unless it is a document. That
// has none until the host has had it converted.
func textOf(name string) (string, bool) {
	info, err := os.Stat(name)
	if err != nil || info.IsDir() || document.Format(name) == "" {
		return name, true
	}
	text, err := os.Stat(document.TextOf(name))
	return document.TextOf(name), err == nil && document.Current(info, text)
}

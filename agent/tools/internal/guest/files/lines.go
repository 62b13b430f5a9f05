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

	"github.com/deerflow-wasm/deerflow/internal/threadfiles/document"
)

// maxLineBytes is how much of one line is looked at.
const maxLineBytes = 1 << 20

var errBinary = errors.New("it is not a text file")

// eachLine visits a text file's lines, until visit returns false. A line that has an
// ending has "\n", and is only valid during the visit.
func eachLine(name string, visit func(number int, line []byte) bool) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 32<<10)
	start, err := text.Peek(4096)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return fmt.Errorf("%s: %w", name, errBinary)
	}
	var line []byte
	last := byte('\n')
	if lineEnding(start) == "\r" {
		last = '\r'
	}
	for number := 1; ; number++ {
		line, err = line[:0], bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			if part, err = text.ReadSlice(last); len(line) < maxLineBytes {
				line = append(line, part...)
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if rest, ok := bytes.CutSuffix(line, []byte{last}); ok {
			line = append(bytes.TrimSuffix(rest, []byte("\r")), '\n')
		}
		if len(line) == 0 || !visit(number, line) {
			return nil
		}
	}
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

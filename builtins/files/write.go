package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
)

const (
	maxWriteBytes = 80 << 10
	maxEditBytes  = 32 << 20
)

func writeFile(in wire.WriteFile) (string, error) {
	name, err := wire.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	if len(in.Content) > maxWriteBytes && !in.Append {
		return "", fmt.Errorf("the content is over the limit of %d KiB, so nothing was written; write it in parts, with append", maxWriteBytes>>10)
	}
	if err := os.MkdirAll(path.Dir(name), 0o700); err != nil {
		return "", err
	}
	return "OK", store(name, []byte(in.Content), in.Append)
}

// store leaves a file as it was if there is no room, by first writing the part that
// makes it longer. Renaming a new file over it would lose its permissions.
func store(name string, data []byte, appending bool) error {
	var size int64
	info, err := os.Stat(name)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		size = info.Size()
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	overlap := min(size, int64(len(data)))
	if appending {
		overlap = 0
	}
	if _, err := file.WriteAt(data[overlap:], size); err != nil {
		if isNew {
			return errors.Join(err, os.Remove(name))
		}
		return errors.Join(err, file.Truncate(size))
	}
	if _, err := file.WriteAt(data[:overlap], 0); err != nil || appending {
		return err
	}
	return file.Truncate(int64(len(data)))
}

func strReplace(in wire.StrReplace) (string, error) {
	name, err := wire.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	tooLarge := fmt.Errorf("%s: only a file that stays within %d MiB can be edited", name, maxEditBytes>>20)
	if info, err := os.Stat(name); err == nil && info.Size() > maxEditBytes {
		return "", tooLarge
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	if isUTF16(text) || isBinary(text[:min(len(text), sampleBytes)]) {
		return "", fmt.Errorf("%s is UTF-16 or binary, and can't be edited; write a new file", name)
	}
	from, to := []byte(in.Old), []byte(in.New)
	// read_file shows every line ending as LF, so that is what a model writes.
	ending := lineEnding(text)
	if asSaved := strings.NewReplacer("\r\n", ending, "\n", ending); ending != "\n" && bytes.Contains(text, []byte(asSaved.Replace(in.Old))) {
		from, to = []byte(asSaved.Replace(in.Old)), []byte(asSaved.Replace(in.New))
	}
	count := bytes.Count(text, from)
	if count == 0 && !utf8.Valid(text) {
		return "", fmt.Errorf("old_str is not in %s, whose encoding is not UTF-8. %s", name, convertHint)
	}
	if count == 0 {
		return "", fmt.Errorf("old_str is not in %s; it must match exactly, white space included", name)
	}
	if !utf8.Valid(text) && utf8.RuneCount(to) < len(to) {
		return "", fmt.Errorf("the encoding of %s is not UTF-8, so new_str can only be ASCII. %s", name, convertHint)
	}
	result := "OK"
	if !in.All && count > 1 {
		result = fmt.Sprintf("OK. old_str has %d matches, and only the first, at line %d, was replaced.", count, lineAt(text, bytes.Index(text, from)))
		count = 1
	}
	if len(text)+count*(len(to)-len(from)) > maxEditBytes {
		return "", tooLarge
	}
	return result, store(name, bytes.Replace(text, from, to, count), false)
}

// lineAt counts lines as read_file does: LF, CRLF and CR each end one.
func lineAt(text []byte, at int) int {
	before := text[:at]
	return 1 + bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n"))
}

func isUTF16(text []byte) bool {
	return bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))
}

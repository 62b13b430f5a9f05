// Office is the guest that writes the text of docx and xlsx files.
package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/wire"
	"github.com/deerflow-wasm/deerflow/internal/threadfiles/document"
	"github.com/deerflow-wasm/deerflow/pdk"
)

const (
	maxUnpackedBytes = 200 << 20
	maxTextBytes     = 64 << 20
)

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "deerflow.office", Title: "Office", Enabled: true,
		Permissions: pdk.Permissions{Files: "write"},
		Handlers:    []pdk.Handler{pdk.Tool("convert", "Writes a document's text beside it.", convert)},
	})
}

func main() {}

func convert(_ *pdk.Call, in wire.Convert) (wire.Reply, error) {
	name := document.TextOf(in.Path)
	if err := writeText(in.Path, name); err != nil {
		_ = os.Remove(name) // there may be none
		return wire.Reply{Text: err.Error(), Error: true}, nil
	}
	return wire.Reply{}, nil
}

func writeText(source, name string) error {
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(path.Dir(name), 0o700); err != nil {
		return errNoRoom
	}
	file, err := os.Create(name)
	if err != nil {
		return errNoRoom
	}
	defer file.Close()
	return extract(document.Format(source), data, file)
}

// extract's errors say what is wrong with the document.
func extract(format string, data []byte, to io.Writer) error {
	if bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		return errors.New("it is protected by a password, or is in the old .doc or .xls format")
	}
	text := bufio.NewWriterSize(&bounded{to, maxTextBytes}, 64<<10)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		var unpacked uint64 // archive/zip holds each part to the size that it declares
		for _, part := range archive.File {
			if unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1); unpacked > maxUnpackedBytes {
				return fmt.Errorf("unpacked, it is over the limit of %d MiB", maxUnpackedBytes>>20)
			}
		}
		if format == "docx" {
			err = docx(archive, text)
		} else {
			err = xlsx(archive, data, text)
		}
	}
	if failure := text.Flush(); failure != nil { // the first failure of any write
		return failure
	}
	if err != nil {
		return fmt.Errorf("it is damaged, or is not a .%s file (%.200s)", format, err.Error())
	}
	return nil
}

var errNoRoom = errors.New("there is no room for the text among the conversation's files")

// bounded takes so many bytes.
type bounded struct {
	to   io.Writer
	room int
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		return 0, fmt.Errorf("the text is over the limit of %d MiB", maxTextBytes>>20)
	}
	if _, err := b.to.Write(p); err != nil {
		return 0, errNoRoom
	}
	return len(p), nil
}

package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/author/distribution"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var webAddress = regexp.MustCompile(`(?i)^https?://`)

// fetch gets the zip to install. One that was published as a zip keeps its bytes,
// so its pin is the digest that its author gave.
func (in *Installation) fetch(ctx context.Context) error {
	got, err := in.download(ctx, in.From)
	if err != nil {
		return err
	}
	if found := bundle.Digest(got.Data); in.SHA256 != "" && found != "sha256:"+in.SHA256 {
		return fmt.Errorf("the digest of %s is %s, and not the one that --digest gives", got.Origin, found)
	}
	if in.Name != "" && bytes.HasPrefix(got.Data, []byte("\x00asm")) {
		got.Name = in.Name + ".wasm"
	}
	files, err := bundle.ParseFiles(got.Name, got.Data)
	if err != nil {
		return err
	}
	if err := checkIsBundle(files); err != nil {
		return fmt.Errorf("%s: %w", got.Origin, err)
	}
	in.zip, in.origin = got.Data, got.Origin
	if offline.IsModuleName(got.Name) {
		in.zip, err = files.Zip() // which keeps the file's name, and so the plugin's
	}
	return err
}

// checkIsBundle knows the zip around a zip, which a CI service makes of an artifact.
func checkIsBundle(files bundle.Files) error {
	for name := range files {
		if len(files) == 1 && isZipName(name) {
			return fmt.Errorf("it holds only another zip; unpack it, and install %.200q", name)
		}
	}
	_, err := files.Open()
	return err
}

func isZipName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }

func (in *Installation) download(ctx context.Context, from string) (*distribution.Download, error) {
	progress, finish := in.operator.Downloading()
	defer finish()
	client := distribution.Client{PlainHTTP: in.PlainHTTP, Progress: progress}
	_, absent := os.Stat(from)
	looksLikeFile := !strings.HasPrefix(from, distribution.Scheme) && (offline.IsModuleName(from) || isZipName(from))
	switch {
	case webAddress.MatchString(from):
		client.PlainHTTP = in.PlainHTTP || in.SHA256 != ""
		return client.Get(ctx, from)
	case absent != nil && !looksLikeFile && distribution.IsReference(from):
		return client.Pull(ctx, from)
	}
	origin, err := filepath.Abs(from)
	if err != nil {
		return nil, err
	}
	local := &distribution.Download{Name: from, Origin: origin}
	if !offline.IsFolder(from) {
		local.Data, err = bundle.ReadPacked(from)
		return local, err
	}
	in.origin = origin
	files, _, err := offline.FilesToPack(ctx, in.source(from, in.likelyRecord()))
	if err != nil {
		return nil, err
	}
	local.Name += ".zip"
	local.Data, err = files.Zip()
	return local, err
}

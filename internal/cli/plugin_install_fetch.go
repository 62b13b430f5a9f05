package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/distribution"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var (
	webAddress = regexp.MustCompile(`(?i)^https?://`)
	sha256Sum  = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// fetch gets the zip to install. One that was published as a zip keeps its bytes,
// so its pin is the digest that its author gave.
func (in *installation) fetch(ctx context.Context, from string) error {
	sum := strings.TrimPrefix(strings.ToLower(in.digest), "sha256:")
	if in.cmd.Flags().Changed("digest") && !sha256Sum.MatchString(sum) {
		return usagef("--digest takes sha256: and the 64 digits that sha256sum prints for the file")
	}
	got, err := in.download(ctx, from)
	if err != nil {
		return err
	}
	if found := bundle.Digest(got.Data); sum != "" && found != "sha256:"+sum {
		return fmt.Errorf("the digest of %s is %s, and not the one that --digest gives", got.Origin, found)
	}
	if in.name != "" && bytes.HasPrefix(got.Data, []byte("\x00asm")) {
		got.Name = in.name + ".wasm"
	}
	files, err := bundle.ParseFiles(got.Name, got.Data)
	if err != nil {
		return err
	}
	if err := checkIsBundle(files); err != nil {
		return fmt.Errorf("%s: %w", got.Origin, err)
	}
	if in.zip, in.origin = got.Data, got.Origin; isModuleName(got.Name) {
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

func (in *installation) download(ctx context.Context, from string) (*distribution.Download, error) {
	meter := newTransferMeter(in.cmd, "Downloaded")
	defer meter.finish()
	client := distribution.Client{PlainHTTP: in.plainHTTP, Progress: meter.update}
	_, absent := os.Stat(from)
	looksLikeFile := !strings.HasPrefix(from, distribution.Scheme) && (isModuleName(from) || isZipName(from))
	switch {
	case webAddress.MatchString(from):
		client.PlainHTTP = in.plainHTTP || in.digest != ""
		return client.Get(ctx, from)
	case absent != nil && !looksLikeFile && distribution.IsReference(from):
		return client.Pull(ctx, from)
	}
	origin, err := filepath.Abs(from)
	if err != nil {
		return nil, err
	}
	local := &distribution.Download{Name: from, Origin: origin}
	if !isFolder(from) {
		local.Data, err = bundle.ReadPacked(from)
		return local, err
	}
	in.origin = origin
	tellIfStale(in.cmd, from)
	files, _, err := filesToPack(ctx, in.source(from, in.likelyRecord()))
	if err != nil {
		return nil, err
	}
	local.Name += ".zip"
	local.Data, err = files.Zip()
	return local, err
}

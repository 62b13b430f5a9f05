package distribution

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
)

const (
	dockerLayer = "application/vnd.docker.image.rootfs.diff.tar.gzip"
	// imageModule is where an image made for hyper-mcp has its module.
	imageModule = "plugin.wasm"
)

var errNoPlugin = errors.New("it holds no plugin: no bundle, no WebAssembly module and no image with a plugin.wasm")

// Pull downloads a bundle that Push uploaded, or a module published for
// hyper-mcp: as an artifact's layer, or in an image.
func (c Client) Pull(ctx context.Context, reference string) (*Download, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	repository, err := c.repository(reference)
	if err != nil {
		return nil, err
	}
	at := repository.Reference
	name, data, err := c.pull(ctx, repository)
	if err != nil {
		return nil, fmt.Errorf("pulling %s: %w", at, explain(err, at))
	}
	return &Download{Name: name, Data: data, Origin: origin(at)}, nil
}

func (c Client) pull(ctx context.Context, repository *remote.Repository) (name string, data []byte, err error) {
	layers, err := layersOf(ctx, repository)
	if err != nil {
		return "", nil, err
	}
	base := path.Base(repository.Reference.Repository)
	for _, layer := range slices.Backward(layers) { // an image's own files are in its last
		switch layer.MediaType {
		case zipLayer:
			name = base + ".zip"
			data, err = c.fetch(ctx, repository, layer)
		case moduleLayer:
			name = path.Base(layer.Annotations[ocispec.AnnotationTitle])
			if name == imageModule || path.Ext(name) != ".wasm" {
				name = base + ".wasm"
			}
			data, err = c.fetch(ctx, repository, layer)
		case ocispec.MediaTypeImageLayerGzip, dockerLayer:
			name = base + ".wasm"
			data, err = c.fetch(ctx, repository, layer)
			if err == nil {
				data, err = moduleIn(data)
			}
		default:
			continue
		}
		return name, data, err
	}
	return "", nil, errNoPlugin
}

// layersOf follows an index to its first manifest, since a module is the same on every platform.
func layersOf(ctx context.Context, repository *remote.Repository) ([]ocispec.Descriptor, error) {
	reference := repository.Reference.ReferenceOrDefault()
	for range 2 {
		_, text, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
		if err != nil {
			return nil, err
		}
		var manifest struct {
			Layers    []ocispec.Descriptor `json:"layers"`
			Manifests []ocispec.Descriptor `json:"manifests"`
		}
		if err := json.Unmarshal(text, &manifest); err != nil {
			return nil, fmt.Errorf("its manifest: %w", err)
		}
		if len(manifest.Manifests) == 0 {
			return manifest.Layers, nil
		}
		reference = manifest.Manifests[0].Digest.String()
	}
	return nil, errNoPlugin
}

func (c Client) fetch(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > MaxBytes {
		return nil, errTooLarge
	}
	body, err := repository.Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	verified := content.NewVerifyReader(c.counted(body, layer.Size), layer)
	data, err := readAll(verified, layer.Size)
	if err := cmp.Or(err, verified.Verify()); err != nil {
		return nil, fmt.Errorf("what the registry sent is not what its manifest lists: %w", err)
	}
	return data, nil
}

func moduleIn(layer []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(layer))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(io.LimitReader(unzipped, MaxBytes))
	for {
		file, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, errNoPlugin
		case err != nil:
			return nil, fmt.Errorf("its last layer is damaged, or unpacks to over %d MiB: %w", MaxBytes>>20, err)
		case path.Base(file.Name) == imageModule && file.Typeflag == tar.TypeReg:
			return readAll(files, file.Size)
		}
	}
}

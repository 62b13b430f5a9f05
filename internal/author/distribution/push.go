package distribution

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
)

const (
	artifactType = "application/vnd.deerflow.plugin.v1"
	zipLayer     = "application/vnd.deerflow.plugin.bundle.v1+zip"
	moduleLayer  = "application/wasm"
)

// Artifact is a bundle's file, and what a registry shows of it.
type Artifact struct {
	// Name ends in .wasm for a bare module.
	Name                        string
	Data                        []byte
	Title, Description, Version string
}

// Push uploads an artifact, and gives a reference to exactly that. The tag is
// latest if the reference has none.
func (c Client) Push(ctx context.Context, reference string, a Artifact) (string, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	repository, err := c.repository(reference)
	if err != nil {
		return "", err
	}
	at := repository.Reference
	if _, err := at.Digest(); err == nil {
		return "", fmt.Errorf("%s names a digest; push to a tag, such as %s:1.0.0", at, origin(at))
	}
	manifest, err := c.push(ctx, repository, a)
	if err != nil {
		return "", fmt.Errorf("pushing to %s: %w", at, explain(err, at))
	}
	return origin(at) + "@" + manifest.Digest.String(), nil
}

func (c Client) push(ctx context.Context, repository *remote.Repository, a Artifact) (manifest ocispec.Descriptor, err error) {
	layer := content.NewDescriptorFromBytes(zipLayer, a.Data)
	if path.Ext(a.Name) == ".wasm" {
		layer.MediaType = moduleLayer
	}
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: a.Name}
	there, err := repository.Exists(ctx, layer)
	if err == nil && !there {
		err = repository.Push(ctx, layer, c.counted(bytes.NewReader(a.Data), layer.Size))
	}
	if err != nil {
		return manifest, err
	}
	annotations := map[string]string{
		ocispec.AnnotationTitle: a.Title, ocispec.AnnotationDescription: a.Description, ocispec.AnnotationVersion: a.Version,
		ocispec.AnnotationCreated: "1970-01-01T00:00:00Z", // so that the same bundle always has the same manifest
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	manifest, err = oras.PackManifest(ctx, repository, oras.PackManifestVersion1_1, artifactType,
		oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}, ManifestAnnotations: annotations})
	if err != nil {
		return manifest, err
	}
	return manifest, repository.Tag(ctx, manifest, repository.Reference.ReferenceOrDefault())
}

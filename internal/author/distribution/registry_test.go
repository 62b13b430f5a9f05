//go:build ship && unix

package distribution

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startRegistry runs Debian's docker-registry for the user me, with the password hush,
// and gives Docker a configuration that is signed in to it.
func startRegistry(t *testing.T) (host, dir string) {
	dir = t.TempDir()
	hash, err := bcrypt.GenerateFromPassword([]byte("hush"), bcrypt.MinCost)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "htpasswd"), append([]byte("me:"), hash...), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "registry.yaml"), fmt.Appendf(nil, `version: 0.1
storage: {filesystem: {rootdirectory: %[1]s}}
http: {addr: "127.0.0.1:0"}
auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}
`, dir), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), "docker-registry", "serve", filepath.Join(dir, "registry.yaml"))
	cmd.Stderr, cmd.Env = log, []string{}
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	for deadline := time.Now().Add(time.Minute); host == ""; time.Sleep(10 * time.Millisecond) {
		logged, _ := os.ReadFile(log.Name())
		if found := regexp.MustCompile(`listening on ([\d.:]+)"`).FindSubmatch(logged); found != nil {
			host = string(found[1])
		} else if time.Now().After(deadline) {
			t.Fatalf("the registry did not start:\n%s", logged)
		}
	}
	dockerConfig(t, `{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:hush")))
	return host, dir
}

func dockerConfig(t *testing.T, format string, args ...any) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), fmt.Appendf(nil, format, args...), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
}

var notes = Artifact{Name: "acme.notes.zip", Data: bytes.Repeat([]byte("the zip "), 1<<16), Title: "Notes", Version: "1.0.0"}

func TestShipWhatIsPushedIsPulled(t *testing.T) {
	host, dir := startRegistry(t)
	var moved int64
	client, repository := Client{Progress: func(done, _ int64) { moved = done }}, "oci://"+host+"/acme/notes"
	exact, err := client.Push(t.Context(), repository+":1.0.0", notes)
	if err != nil || moved != int64(len(notes.Data)) || !strings.HasPrefix(exact, repository+"@sha256:") {
		t.Fatalf("pushed %d bytes to %s: %v", moved, exact, err)
	}
	if again, err := client.Push(t.Context(), repository, notes); again != exact {
		t.Errorf("the same bundle is now %s (%v)", again, err)
	}
	for _, reference := range []string{exact, repository, host + "/acme/notes:1.0.0"} {
		got, err := client.Pull(t.Context(), reference)
		if err != nil || !bytes.Equal(got.Data, notes.Data) || got.Origin != repository {
			t.Fatalf("%s: %v", reference, err)
		}
	}
	_, err = client.Pull(t.Context(), repository+":2.0.0")
	expectError(t, err, "check the name and the tag")
	_, err = client.Push(t.Context(), exact, notes)
	expectError(t, err, "push to a tag")

	sum := fmt.Sprintf("%x", sha256.Sum256(notes.Data))
	stored := filepath.Join(dir, "docker/registry/v2/blobs/sha256", sum[:2], sum, "data")
	must(t, os.WriteFile(stored, append([]byte("T"), notes.Data[1:]...), 0o600))
	_, err = client.Pull(t.Context(), exact)
	expectError(t, err, "not what its manifest lists")
}

func TestShipCredentialsAreDockers(t *testing.T) {
	host, _ := startRegistry(t)
	push := func() error {
		_, err := Client{}.Push(t.Context(), host+"/acme/notes", notes)
		return err
	}
	t.Setenv("HOME", "")
	t.Setenv("DOCKER_CONFIG", "")
	expectError(t, push(), "docker login "+host)
	dockerConfig(t, `{}`)
	expectError(t, push(), "docker login "+host)
	dockerConfig(t, `{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:hush-not")))
	expectError(t, push(), "docker login "+host)

	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "docker-credential-test"), []byte("#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"hush\"}'\n"), 0o700))
	t.Setenv("PATH", bin)
	dockerConfig(t, `{"credHelpers": {%q: "test"}}`, host)
	must(t, push())
}

func TestShipModulesPublishedForOtherHostsArePulled(t *testing.T) {
	host, _ := startRegistry(t)
	const module = "\x00asm and the rest"
	expect := func(reference, name string) {
		t.Helper()
		if got, err := (Client{}).Pull(t.Context(), reference); err != nil || got.Name != name || string(got.Data) != module {
			t.Errorf("%s: got %+v, %v", reference, got, err)
		}
	}
	exact, err := Client{}.Push(t.Context(), host+"/tools/a", Artifact{Name: "hash.wasm", Data: []byte(module)})
	must(t, err)
	expect(exact, "hash.wasm")

	repository, err := Client{}.repository(host + "/tools/clock")
	must(t, err)
	pushImage := func(tag, file string) ocispec.Descriptor {
		var layer bytes.Buffer
		zipped := gzip.NewWriter(&layer)
		files := tar.NewWriter(zipped)
		must(t, files.WriteHeader(&tar.Header{Name: file, Size: int64(len(module))}))
		_, err := files.Write([]byte(module))
		must(t, err)
		must(t, files.Close())
		must(t, zipped.Close())
		described, err := oras.PushBytes(t.Context(), repository, ocispec.MediaTypeImageLayerGzip, layer.Bytes())
		must(t, err)
		manifest, err := oras.PackManifest(t.Context(), repository, oras.PackManifestVersion1_0, ocispec.MediaTypeImageConfig,
			oras.PackManifestOptions{Layers: []ocispec.Descriptor{described}})
		must(t, err)
		must(t, repository.Tag(t.Context(), manifest, tag))
		return manifest
	}
	index, _ := json.Marshal(ocispec.Index{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex, Manifests: []ocispec.Descriptor{pushImage("image", "plugin.wasm")},
	})
	_, err = oras.TagBytes(t.Context(), repository, ocispec.MediaTypeImageIndex, index, "index")
	must(t, err)
	expect(host+"/tools/clock:image", "clock.wasm")
	expect(host+"/tools/clock:index", "clock.wasm")

	pushImage("program", "bin/sh")
	_, err = Client{}.Pull(t.Context(), host+"/tools/clock:program")
	expectError(t, err, "it holds no plugin")
}

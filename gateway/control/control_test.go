package control

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a server that echoes at /echo, and gives its folder and its file's content.
func serve(t *testing.T) (string, contact) {
	dir := t.TempDir()
	l, err := Listen(dir)
	must(t, err)
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	server := &http.Server{Handler: mux, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { _ = server.Close() })

	text, err := os.ReadFile(filepath.Join(dir, fileName))
	must(t, err)
	var c contact
	must(t, json.Unmarshal(text, &c))
	return dir, c
}

func post(t *testing.T, dir, path string) (string, error) {
	client, err := Dial(dir)
	if err != nil {
		return "", err
	}
	response, err := client.Post(t.Context(), path, "hello")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestTheFoldersOwnerReachesItsServer(t *testing.T) {
	dir, _ := serve(t)
	if body, err := post(t, dir, "/echo"); err != nil || body != `"hello"` {
		t.Errorf("got %q, %v", body, err)
	}
	if _, err := post(t, dir, "/gone"); err == nil || err.Error() != "404 page not found" {
		t.Errorf("a refusal gave %v", err)
	}
	info, err := os.Stat(filepath.Join(dir, fileName))
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file has mode %v", info.Mode())
	}
}

func TestAClientWithoutTheKeyIsRefused(t *testing.T) {
	_, c := serve(t)
	stranger, err := newCredentials()
	must(t, err)
	for _, certificates := range [][]tls.Certificate{
		nil,
		{{Certificate: [][]byte{stranger.Certificate}, PrivateKey: stranger.Key}},
		{{Certificate: [][]byte{c.Certificate}, PrivateKey: stranger.Key}},
	} {
		config, err := c.tlsConfig()
		must(t, err)
		config.Certificates = certificates
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config}}
		if response, err := client.Get("https://" + c.Address + "/echo"); err == nil {
			response.Body.Close()
			t.Errorf("got %s", response.Status)
		}
	}
}

func TestWhoeverTookADeadServersPortIsNotTheServer(t *testing.T) {
	dir, stale := serve(t)
	_, other := serve(t)
	stale.Address = other.Address
	must(t, stale.write(filepath.Join(dir, fileName)))
	if _, err := Dial(dir); !errors.Is(err, ErrNoServer) {
		t.Errorf("got %v", err)
	}
}

func TestDialSaysWhyThereIsNoServer(t *testing.T) {
	dir := t.TempDir()
	l, err := Listen(dir)
	must(t, err)
	must(t, l.Close())
	if _, err := Dial(dir); !errors.Is(err, ErrNoServer) {
		t.Errorf("after Close: %v", err)
	}
	for text, want := range map[string]string{`{"format":2}`: "newer deerflow", `{"form`: "damaged", `{"format":1}`: "damaged"} {
		must(t, os.WriteFile(filepath.Join(dir, fileName), []byte(text), 0o600))
		if _, err := Dial(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

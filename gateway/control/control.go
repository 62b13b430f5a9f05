// Package control lets a command reach the server that holds its data folder.
//
// The server listens on a loopback port of its own, and leaves the address and a
// new TLS key in a file that only the folder's owner can read. Both ends prove
// that they have the key. So another local user or a web page cannot connect, and
// a command never sends a password to whoever took the port of a server that
// crashed.
package control

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

const (
	fileName    = "control.json"
	format      = 1
	dialTimeout = 5 * time.Second
)

// ErrNoServer means that no server answers for the data folder.
var ErrNoServer = errors.New("no server is running on this data folder")

// contact is the content of the file.
type contact struct {
	Format  int    `json:"format"`
	Address string `json:"address"`
	credentials
}

// Listen opens the channel of a data folder, which the caller must hold. Closing
// the listener removes the file.
func Listen(dataDir string) (net.Listener, error) {
	c := contact{Format: format}
	var err error
	if c.credentials, err = newCredentials(); err != nil {
		return nil, err
	}
	config, err := c.tlsConfig()
	if err != nil {
		return nil, err
	}
	inner, err := tls.Listen("tcp", "127.0.0.1:0", config)
	if err != nil {
		return nil, err
	}
	c.Address = inner.Addr().String()
	l := listener{inner, filepath.Join(dataDir, fileName), c.Certificate}
	if err := c.write(l.file); err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	return l, nil
}

type listener struct {
	net.Listener
	file        string
	certificate []byte
}

// Close leaves a file that is another's: the nodes of a cluster share the folder.
func (l listener) Close() error {
	var current contact
	text, _ := os.ReadFile(l.file)
	if json.Unmarshal(text, &current) != nil || !bytes.Equal(current.Certificate, l.certificate) {
		return l.Listener.Close()
	}
	return errors.Join(os.Remove(l.file), l.Listener.Close())
}

// write makes a new file, since an old one would keep its permissions.
func (c contact) write(name string) error {
	file, err := os.CreateTemp(filepath.Dir(name), fileName+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(c), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// Client sends requests to one server.
type Client struct {
	url  string
	http http.Client
}

// Dial finds the server that holds the data folder, or gives ErrNoServer.
func Dial(dataDir string) (*Client, error) {
	name := filepath.Join(dataDir, fileName)
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoServer
	} else if err != nil {
		return nil, err
	}
	var c contact
	if err := json.Unmarshal(text, &c); err != nil {
		return nil, fmt.Errorf("%w (%s is damaged)", ErrNoServer, name)
	}
	if c.Format > format {
		return nil, fmt.Errorf("%s was written by a newer deerflow; use that version", name)
	}
	config, err := c.tlsConfig()
	if err != nil {
		return nil, fmt.Errorf("%w (%s is damaged)", ErrNoServer, name)
	}
	dialer := &tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}
	probe, err := dialer.Dial("tcp", c.Address)
	if err != nil {
		return nil, ErrNoServer
	}
	_ = probe.Close()
	transport := &http.Transport{DialTLSContext: dialer.DialContext, DisableKeepAlives: true}
	return &Client{"https://" + c.Address, http.Client{Transport: transport}}, nil
}

// Post sends body as JSON. The caller closes the response's body. Any status but
// 200 is an error with the server's own text, as http.Error writes it.
func (c *Client) Post(ctx context.Context, path string, body any) (*http.Response, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reaching the running server: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		reason, _ := io.ReadAll(response.Body)
		return nil, errors.New(string(bytes.TrimSpace(reason)))
	}
	return response, nil
}

package edge

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// TLS serves a certificate from PEM files, and reads them again when either
// changes, so that renewing one needs no restart.
func TLS(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	c := &certificate{files: [2]string{certFile, keyFile}}
	if _, err := c.current(); err != nil {
		return nil, fmt.Errorf("server.tls: %w", err)
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := c.current()
		if err != nil {
			logger.Warn("the TLS files have changed and can't be used, so the old certificate stays", "error", err)
		}
		return pair, nil
	}}, nil
}

type certificate struct {
	files [2]string

	mu      sync.Mutex
	changed [2]time.Time
	pair    *tls.Certificate
}

// current gives the last pair that could be read, and an error once for each bad change.
func (c *certificate) current() (*tls.Certificate, error) {
	var changed [2]time.Time
	for i, file := range c.files {
		if info, err := os.Stat(file); err == nil {
			changed[i] = info.ModTime()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pair != nil && changed == c.changed {
		return c.pair, nil
	}
	c.changed = changed
	pair, err := tls.LoadX509KeyPair(c.files[0], c.files[1])
	if err == nil {
		c.pair = &pair
	}
	return c.pair, err
}

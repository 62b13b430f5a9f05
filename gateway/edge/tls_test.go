package edge

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestARenewedCertificateIsServedAndABrokenOneIsNot(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	changed := time.Now()
	write := func(name, kind string, der []byte, err error) {
		changed = changed.Add(time.Minute)
		if err = errors.Join(err, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600), os.Chtimes(name, changed, changed)); err != nil {
			t.Fatal(err)
		}
	}
	var key ed25519.PrivateKey
	renewCertificate := func(name string) {
		_, key, _ = ed25519.GenerateKey(nil)
		template := &x509.Certificate{DNSNames: []string{name}}
		der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
		write(certFile, "CERTIFICATE", der, err)
	}
	renewKey := func() {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		write(keyFile, "PRIVATE KEY", der, err)
	}
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, nil))
	if _, err := TLS(certFile, keyFile, logger); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with no files: %v", err)
	}

	renewCertificate("first")
	renewKey()
	config, err := TLS(certFile, keyFile, logger)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(name string, warnings int) {
		t.Helper()
		pair, err := config.GetCertificate(nil)
		if err != nil || pair.Leaf.DNSNames[0] != name || strings.Count(log.String(), "WARN") != warnings {
			t.Errorf("got %v, %v; the log has %s", pair.Leaf.DNSNames, err, &log)
		}
	}
	expect("first", 0)
	renewCertificate("second")
	expect("first", 1)
	expect("first", 1)
	renewKey()
	expect("second", 1)
}

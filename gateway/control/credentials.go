package control

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"
)

const serverName = "deerflow"

// credentials are a key and its self-signed certificate, which both ends present
// and which is the only one that either trusts.
type credentials struct {
	Key         ed25519.PrivateKey `json:"key"`
	Certificate []byte             `json:"certificate"`
}

func newCredentials() (credentials, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return credentials{}, err
	}
	// It lasts as long as the process, whatever happens to the clock.
	template := &x509.Certificate{DNSNames: []string{serverName}, NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	return credentials{key, certificate}, err
}

func (c credentials) tlsConfig() (*tls.Config, error) {
	certificate, err := x509.ParseCertificate(c.Certificate)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{c.Certificate}, PrivateKey: c.Key}},
		ServerName:   serverName,
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}

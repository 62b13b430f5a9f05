package hostfuncs

import (
	"context"
	"net"
	"net/http"
	"strings"
	"testing"
)

// This only computes: nothing is resolved or dialled.
func TestGrantOfAnAddressStopsAtItsRangeAndPort(t *testing.T) {
	n := newNetwork(Config{Grant: Grant{HTTP: []string{"wiki.example", "10.0.0.0/24", "192.168.0.9:443", "localhost:8080"}}})
	for _, c := range []struct {
		name, resolved string
		open           bool
	}{
		{"wiki.example", "10.0.0.7:80", true}, {"wiki.example", "10.0.1.7:80", false},
		{"wiki.example", "192.168.0.9:443", true}, {"wiki.example", "192.168.0.9:22", false},
		{"localhost", "[::1]:8080", true}, {"localhost", "127.0.0.1:8081", false}, {"localhost", "10.9.9.9:8080", false},
		{"wiki.example", "127.0.0.1:8080", false}, {"wiki.example", "[fe80::1%eth0]:80", false},
	} {
		err := n.checkDial(c.name, c.resolved)
		if (err == nil) != c.open || err != nil && (Status(err) != statusDenied || strings.Contains(err.Error(), c.resolved)) {
			t.Errorf("%s at %s: %v", c.name, c.resolved, err)
		}
	}
}

func TestLoadLogsTheGrantThatIsMissingAndOnlyThen(t *testing.T) {
	asked := Permissions{HTTP: []string{"a.example"}, Files: FilesWrite, SharedStorage: true}
	wantText(t, newTestHost(t, Config{Permissions: asked}).log.String(), Grant{}.Missing(asked))
	if log := newTestHost(t, Config{Permissions: asked, Grant: Grant{}.With(asked)}).log.String(); log != "" {
		t.Errorf("it logged %s", log)
	}
}

func TestModuleThatCannotAskIsToldWhatIsNotGranted(t *testing.T) {
	h := newTestHost(t, Config{CannotAsk: true, Transport: &http.Transport{DialContext: dialNothing(t)}, Grant: Grant{HTTP: []string{"127.0.0.1"}}})
	s := h.as("owner")
	for url, toAllow := range map[string]string{
		"http://127.0.0.2:1":                  "grant: {http: ['127.0.0.2:1']}",
		"http://127.0.0.1:1?k={{secret:key}}": "grant: {secrets: {key: {value: $KEY, hosts: ['127.0.0.1:1']}}}",
	} {
		_, err := s.fetchOne(t.Context(), fetchRequest{URL: url})
		wantError(t, err, statusDenied, "the operator has not granted it")
		wantText(t, h.log.String(), toAllow)
	}
	if s.checkFiles(true) == nil {
		t.Error("it may write files")
	}
	wantText(t, h.log.String(), "grant: {files: write}")
}

func dialNothing(t *testing.T) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, _, address string) (net.Conn, error) {
		t.Errorf("%s was dialled", address)
		return nil, net.ErrClosed
	}
}

package config

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

var (
	plainHost = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)
)

// siteURL is a web address as a browser would write it, with no slash at the end.
type siteURL struct{ url *url.URL }

func (s *siteURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.TrimRight(string(text), "/"))
	if err == nil {
		u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.String() != u.Scheme+"://"+u.Host+u.Path ||
		!plainPath.MatchString(u.Path) || !plainHost.MatchString(u.Hostname()) && net.ParseIP(u.Hostname()) == nil {
		return errors.New("expected an address in ASCII with no wildcard, password or query, such as https://example.com")
	}
	s.url = u
	return nil
}

type hostName string

func (h *hostName) UnmarshalText(text []byte) error {
	*h = hostName(strings.ToLower(string(text)))
	if !plainHost.MatchString(string(*h)) {
		return errors.New("expected a name in ASCII with no scheme, port or wildcard, such as deerflow.example.com")
	}
	return nil
}

// network is a range of addresses, or a single one.
type network netip.Prefix

func (n *network) UnmarshalText(text []byte) error {
	prefix, err := netip.ParsePrefix(string(text))
	if address, notOne := netip.ParseAddr(string(text)); notOne == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return errors.New("expected an IP address or a range, such as 10.0.0.0/8")
	}
	*n = network(prefix)
	return nil
}

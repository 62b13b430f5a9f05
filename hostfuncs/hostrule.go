package hostfuncs

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hostRule is an entry of an http list. The destination of a request is one
// too, with a single name or address and a port.
type hostRule struct {
	name  string       // "*", "*.example.com" or "example.com"; empty for addresses
	addrs netip.Prefix // one address or a range
	port  uint16       // 0 is every port
}

// hostName refuses a last label that is a number: some resolvers read
// 2130706433, 127.1 and 0x7f.1 as addresses.
var (
	hostName     = regexp.MustCompile(`^(\*|(\*\.)?([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63})$`)
	numericLabel = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

func parseHostRule(text string) (hostRule, error) {
	if addrs, err := netip.ParsePrefix(text); err == nil {
		return hostRule{addrs: addrs.Masked()}, nil
	}
	var rule hostRule
	host, valid := text, true
	if name, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		host, rule.port, valid = name, uint16(number), err == nil && number != 0
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		host = text[1 : len(text)-1]
	}
	if addr, err := netip.ParseAddr(host); err == nil && valid && addr.Zone() == "" {
		return addressRule(addr, rule.port), nil
	}
	rule.name = strings.TrimSuffix(strings.ToLower(host), ".")
	if !valid || len(host) > 254 || len(strings.ToLower(host)) != len(host) ||
		!hostName.MatchString(rule.name) || numericLabel.MatchString(rule.name) {
		return hostRule{}, fmt.Errorf("%.80q is not a host; write it in ASCII with no scheme or path, "+
			"like api.example.com, *.example.com, 10.0.0.5:8080, 10.0.0.0/24 or *", text)
	}
	return rule, nil
}

func addressRule(addr netip.Addr, port uint16) hostRule {
	addr = addr.Unmap()
	return hostRule{addrs: netip.PrefixFrom(addr, addr.BitLen()), port: port}
}

// namesHosts reports whether text is a rule other than "anywhere".
func namesHosts(text string) bool {
	rule, err := parseHostRule(text)
	return err == nil && rule.name != "*" && rule.addrs.Bits() != 0
}

func (r hostRule) String() string {
	host := r.name
	switch {
	case r.addrs.IsSingleIP():
		host = r.addrs.Addr().String()
	case r.addrs.IsValid():
		host = r.addrs.String()
	}
	if r.port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(r.port)))
}

// covers reports whether r matches all that other matches.
func (r hostRule) covers(other hostRule) bool {
	switch {
	case r.port != 0 && r.port != other.port:
		return false
	case r.name == "*":
		return true
	case r.addrs.IsValid():
		return r.addrs.Bits() <= other.addrs.Bits() && r.addrs.Contains(other.addrs.Addr())
	case strings.HasPrefix(r.name, "*."):
		return strings.HasSuffix(other.name, r.name[1:])
	}
	return r.name == other.name
}

type hostRules []hostRule

// parseHostRules leaves out what is malformed, so that it matches nothing.
func parseHostRules(texts []string) hostRules {
	var rules hostRules
	for _, text := range texts {
		if rule, err := parseHostRule(text); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (rules hostRules) cover(other hostRule) bool {
	return slices.ContainsFunc(rules, func(r hostRule) bool { return r.covers(other) })
}

// grants is cover for an operator's rules, where "*" stops at public addresses.
func (rules hostRules) grants(other hostRule) bool {
	special := other.name == "localhost" || other.addrs.IsValid() && !isPublic(other.addrs.Addr())
	return slices.ContainsFunc(rules, func(r hostRule) bool {
		return r.covers(other) && (r.name != "*" || !special)
	})
}

// intersect lists what is both asked for, by rules, and granted.
func (rules hostRules) intersect(granted hostRules) []string {
	var both []string
	for _, a := range rules {
		for _, g := range granted {
			port := max(a.port, g.port)
			for _, r := range []hostRule{{a.name, a.addrs, port}, {g.name, g.addrs, port}} {
				if a.covers(r) && (hostRules{g}).grants(r) && !slices.Contains(both, r.String()) {
					both = append(both, r.String())
				}
			}
		}
	}
	return both
}

func (rules hostRules) coverAnyPort(other hostRule) bool {
	return slices.ContainsFunc(rules, func(r hostRule) bool { return hostRule{r.name, r.addrs, 0}.covers(other) })
}

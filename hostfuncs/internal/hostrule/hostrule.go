// Package hostrule reads and matches the hosts that permissions and grants list.
// It only computes: it resolves and dials nothing.
package hostrule

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rule is an entry of an http list. The destination of a request is one
// too, with a single name or address and a port.
type Rule struct {
	Name  string       // "*", "*.example.com" or "example.com"; empty for addresses
	Addrs netip.Prefix // one address or a range
	Port  uint16       // 0 is every port
}

// hostName refuses a last label that is a number: some resolvers read
// 2130706433, 127.1 and 0x7f.1 as addresses.
var (
	hostName     = regexp.MustCompile(`^(\*|(\*\.)?([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63})$`)
	numericLabel = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// Parse reads an entry. Its error says how to write one.
func Parse(text string) (Rule, error) {
	if addrs, err := netip.ParsePrefix(text); err == nil {
		return Rule{Addrs: addrs.Masked()}, nil
	}
	var rule Rule
	host, valid := text, true
	if name, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		host, rule.Port, valid = name, uint16(number), err == nil && number != 0
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		host = text[1 : len(text)-1]
	}
	if addr, err := netip.ParseAddr(host); err == nil && valid && addr.Zone() == "" {
		return OfAddress(addr, rule.Port), nil
	}
	rule.Name = strings.TrimSuffix(strings.ToLower(host), ".")
	if !valid || len(host) > 254 || len(strings.ToLower(host)) != len(host) ||
		!hostName.MatchString(rule.Name) || numericLabel.MatchString(rule.Name) {
		return Rule{}, fmt.Errorf("%.80q is not a host; write it in ASCII with no scheme or path, "+
			"like api.example.com, *.example.com, 10.0.0.5:8080, 10.0.0.0/24 or *", text)
	}
	return rule, nil
}

// OfAddress is the rule for one address.
func OfAddress(addr netip.Addr, port uint16) Rule {
	addr = addr.Unmap()
	return Rule{Addrs: netip.PrefixFrom(addr, addr.BitLen()), Port: port}
}

// NamesHosts reports whether text is a rule other than "anywhere".
func NamesHosts(text string) bool {
	rule, err := Parse(text)
	return err == nil && rule.Name != "*" && rule.Addrs.Bits() != 0
}

func (r Rule) String() string {
	host := r.Name
	switch {
	case r.Addrs.IsSingleIP():
		host = r.Addrs.Addr().String()
	case r.Addrs.IsValid():
		host = r.Addrs.String()
	}
	if r.Port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(r.Port)))
}

// Covers reports whether r matches all that other matches.
func (r Rule) Covers(other Rule) bool {
	switch {
	case r.Port != 0 && r.Port != other.Port:
		return false
	case r.Name == "*":
		return true
	case r.Addrs.IsValid():
		return r.Addrs.Bits() <= other.Addrs.Bits() && r.Addrs.Contains(other.Addrs.Addr())
	case strings.HasPrefix(r.Name, "*."):
		return strings.HasSuffix(other.Name, r.Name[1:])
	}
	return r.Name == other.Name
}

// Rules is an http list.
type Rules []Rule

// ParseAll leaves out what is malformed, so that it matches nothing.
func ParseAll(texts []string) Rules {
	var rules Rules
	for _, text := range texts {
		if rule, err := Parse(text); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Cover reports whether one of the rules covers other.
func (rules Rules) Cover(other Rule) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Covers(other) })
}

// Grants is Cover for an operator's rules, where "*" stops at public addresses.
func (rules Rules) Grants(other Rule) bool {
	special := other.Name == "localhost" || other.Addrs.IsValid() && !isPublic(other.Addrs.Addr())
	return slices.ContainsFunc(rules, func(r Rule) bool {
		return r.Covers(other) && (r.Name != "*" || !special)
	})
}

// Intersect lists what is both asked for, by rules, and granted.
func (rules Rules) Intersect(granted Rules) []string {
	var both []string
	for _, a := range rules {
		for _, g := range granted {
			port := max(a.Port, g.Port)
			for _, r := range []Rule{{a.Name, a.Addrs, port}, {g.Name, g.Addrs, port}} {
				if a.Covers(r) && (Rules{g}).Grants(r) && !slices.Contains(both, r.String()) {
					both = append(both, r.String())
				}
			}
		}
	}
	return both
}

// CoverAnyPort is Cover, whatever the rules' ports.
func (rules Rules) CoverAnyPort(other Rule) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return Rule{r.Name, r.Addrs, 0}.Covers(other) })
}

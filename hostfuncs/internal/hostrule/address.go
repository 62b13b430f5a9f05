package hostrule

import (
	"net/netip"
	"slices"
	"strings"
)

var (
	// specialRanges are not the public internet, by IANA's special-purpose registries.
	specialRanges = prefixes(
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
		"192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
		"168.63.129.16/32", // Azure's platform address, which answers inside every virtual network
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) []netip.Prefix {
	list := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		list[i] = netip.MustParsePrefix(text)
	}
	return list
}

// isPublic reports whether addr is on the public internet. An IPv4-mapped or
// NAT64 address is judged by the IPv4 address inside it.
func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if !addr.Is4() && !globalIPv6.Contains(addr) {
		return false
	}
	return !slices.ContainsFunc(specialRanges, func(special netip.Prefix) bool { return special.Contains(addr) })
}

// MayDial is the last check, on the address that host resolved to. A name in
// the grant is not enough for a special address, since whoever controls the
// name could point it at the server's own network. The exception is localhost,
// which is itself a name for loopback.
func (rules Rules) MayDial(host string, to netip.AddrPort) bool {
	if isPublic(to.Addr()) || rules.Grants(OfAddress(to.Addr(), to.Port())) {
		return true
	}
	return host == "localhost" && to.Addr().IsLoopback() && rules.Grants(Rule{Name: host, Port: to.Port()})
}

// privateDomains are the last labels that only a private network resolves: those that are reserved
// for it, and those in common use that ICANN does not give out.
var privateDomains = []string{"internal", "local", "localhost", "localdomain", "arpa", "home", "corp", "lan", "intranet", "private", "svc"}

// MayResolveElsewhere judges a name whose address only a proxy will know. One that is plainly
// private needs a rule that names it, and one that spells an address is judged as that address,
// since some services resolve it so.
func (rules Rules) MayResolveElsewhere(to Rule) bool {
	if slices.ContainsFunc(rules, func(r Rule) bool { return r.Name != "*" && r.Covers(to) }) {
		return true
	}
	last := strings.LastIndexByte(to.Name, '.')
	if last < 0 || slices.Contains(privateDomains, to.Name[last+1:]) {
		return false
	}
	words := strings.FieldsFunc(to.Name, func(r rune) bool { return r == '.' || r == '-' })
	for ; len(words) >= 4; words = words[1:] {
		addr, err := netip.ParseAddr(strings.Join(words[:4], "."))
		if err == nil && !rules.MayDial(to.Name, netip.AddrPortFrom(addr, to.Port)) {
			return false
		}
	}
	return true
}

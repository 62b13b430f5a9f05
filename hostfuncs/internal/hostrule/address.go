package hostrule

import (
	"net/netip"
	"slices"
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

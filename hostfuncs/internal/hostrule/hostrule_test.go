package hostrule

import (
	"net/netip"
	"testing"
)

// This only computes: nothing is resolved or dialled.
func TestSpecialAddressIsDialledOnlyWhereTheGrantNamesIt(t *testing.T) {
	anywhere := ParseAll([]string{"*", "a.example"})
	for _, text := range []string{
		"127.0.0.1", "127.8.9.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "172.31.255.255", "192.168.1.1", "169.254.169.254",
		"100.100.100.200", "168.63.129.16", "192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1", "fd00:ec2::254", "ff02::1", "fec0::1", "::ffff:127.0.0.1", "::ffff:169.254.169.254", "::127.0.0.1",
		"64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:7f00:1::", "2001::1", "2001:db8::1",
	} {
		to := netip.AddrPortFrom(netip.MustParseAddr(text), 80)
		if anywhere.MayDial("a.example", to) || !ParseAll([]string{text}).MayDial("", to) {
			t.Errorf("%s is open to *, or closed to a grant of itself", text)
		}
	}
	for _, text := range []string{"1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:1.1.1.1", "64:ff9b::1.1.1.1"} {
		if !anywhere.MayDial("a.example", netip.AddrPortFrom(netip.MustParseAddr(text), 80)) {
			t.Errorf("%s is taken for special", text)
		}
	}
}

func FuzzHostRuleSurvivesPrinting(f *testing.F) {
	for _, seed := range []string{"*", "*.a.example:443", "[::1]:80", "::ffff:1.2.3.4", "10.0.0.0/8", "A.example.", "\u212a.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(rule.String()); err != nil || again != rule || !rule.Covers(rule) {
			t.Errorf("%q is %#v, printed %q, which is %#v, %v", text, rule, rule, again, err)
		}
	})
}

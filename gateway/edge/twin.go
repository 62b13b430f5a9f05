package edge

import (
	"net/url"
	"strings"
)

// Twin gives this server's origin under its other name, which browsers take for another site. A
// server that has no other name is its own twin. A page takes its frames from there, since Firefox
// gives only another site's frame a process of its own, and otherwise a loop in it stalls the page.
func (r Rules) Twin(v Visit) string {
	var names []string
	switch {
	case r.FrameHost != "":
		names = []string{r.URL.Hostname(), r.FrameHost}
	case r.HoldsLocalhost && r.URL == nil && r.Proxies == nil && v.Scheme == "http": // A proxy or a certificate may know only one name.
		names = []string{"localhost", "127.0.0.1"}
	}
	name := (&url.URL{Host: v.Host}).Hostname()
	for i, known := range names {
		if strings.EqualFold(name, known) {
			return v.Scheme + "://" + names[1-i] + v.Host[len(name):]
		}
	}
	return v.Origin()
}

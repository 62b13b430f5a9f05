//go:build wasip1

package pdk

import "strings"

// advice is for the errors that Go's standard library gives in the sandbox, which don't name their cause.
var advice = []struct{ symptom, cure string }{
	{"dial tcp", noSockets},
	{"dial udp", noSockets},
	{"unknown time zone", `if the name is right, build with "deerflow plugin build" or import _ "time/tzdata"`},
	{"Bad file number", "a plugin has only the folders /data, /tmp, /mnt/user-data and /mnt/skills"},
}

const noSockets = "a plugin has no sockets; send HTTP with Call.Fetch, or give the library pdkhttp.Client"

// advise adds to the text of a handler's error what to use instead, if that is known.
func advise(text string) string {
	for _, a := range advice {
		if strings.Contains(text, a.symptom) {
			return text + " (" + a.cure + ")"
		}
	}
	return text
}

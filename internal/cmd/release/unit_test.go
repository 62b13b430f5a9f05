package main

import (
	"os"
	"strings"
	"testing"
)

func TestTheDocumentedOverrideLiftsWhatStopsBubblewrap(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/install.md")
	if err != nil {
		t.Fatal(err)
	}
	_, override, _ := strings.Cut(string(manual), "```ini")
	override, _, _ = strings.Cut(override, "```")
	for line, need := range map[string]string{
		"RestrictNamespaces=no":               "makes namespaces",
		"RestrictSUIDSGID=no":                 "calls openat2, which that filter fails",
		"RestrictAddressFamilies=AF_NETLINK":  "brings loopback up",
		"SystemCallFilter=@mount sethostname": "mounts, and names its host",
		"ProtectHostname=no":                  "names its host",
		"ProtectKernelLogs=no":                "mounts /proc, of which nothing may be covered",
		"ProtectKernelTunables=no":            "writes to /proc/sys/user",
	} {
		if !strings.Contains(override, line) {
			t.Errorf("the override lacks %s, and bwrap %s", line, need)
		}
	}
}

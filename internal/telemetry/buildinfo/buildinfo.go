// Package buildinfo has the version by which deerflow names itself, to people and to other programs.
package buildinfo

import (
	"cmp"
	"runtime/debug"
	"sync"
)

const module = "github.com/deerflow-wasm/deerflow"

// release is set by the linker, for internal/cmd/release.
var release string

// Version is the release's, or what the Go toolchain stamped: a tag, or else the commit.
// In a program that embeds deerflow, it is that of this module and not the program's.
var Version = sync.OnceValue(func() string { return cmp.Or(release, stamped(), "(devel)") })

func stamped() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module {
			return m.Version
		}
	}
	return ""
}

//go:build !wasip1

package pdktest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// mount stands a real folder in for one of the sandbox. A native handler calls
// package os directly, so a write can't be refused, only noticed.
type mount struct {
	at, dir  string
	readOnly bool
	before   string // the listing of a read-only folder
}

type mounts []mount

func (h *Host) mount(call hostfuncs.Call) (all mounts) {
	if call.ThreadID == "" || h.allowed.Files == "" {
		return nil
	}
	for _, m := range []mount{
		{at: "/mnt/user-data", dir: h.options.UserData, readOnly: h.allowed.Files != hostfuncs.FilesWrite},
		{at: "/mnt/skills", dir: h.options.Skills, readOnly: true},
	} {
		if m.dir != "" {
			m.before = m.listing()
			all = append(all, m)
		}
	}
	return all
}

func (all mounts) path(name string) string {
	for _, m := range all {
		if rest, ok := strings.CutPrefix(name+"/", m.at+"/"); ok {
			return filepath.Join(m.dir, rest)
		}
	}
	return filepath.Join(os.DevNull, "not-mounted") // can be neither read nor made
}

func (all mounts) checkUnchanged() error {
	for _, m := range all {
		if m.listing() != m.before {
			return fmt.Errorf("the handler changed %s, which is read-only: %w", m.at, fs.ErrPermission)
		}
	}
	return nil
}

func (m mount) listing() string {
	if !m.readOnly {
		return ""
	}
	var listing strings.Builder
	_ = filepath.WalkDir(m.dir, func(name string, _ fs.DirEntry, _ error) error { // what can't be read is left out
		if info, err := os.Lstat(name); err == nil {
			fmt.Fprintln(&listing, name, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return listing.String()
}

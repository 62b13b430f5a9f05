package proc

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"syscall"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire/relay"
)

// WASI has no modes. So those that are not the usual ones are kept by path in a file, which
// lasts from call to call and is left out of listings.
const modesFile = tmp + "/" + relay.ModesFile

type modes struct {
	byPath  map[string]fs.FileMode // nil until it has been read
	changed bool
}

func (s *System) recordedModes() map[string]fs.FileMode {
	if s.modes.byPath == nil {
		data, _ := os.ReadFile(modesFile) // With none, every file has the usual mode.
		if json.Unmarshal(data, &s.modes.byPath) != nil || s.modes.byPath == nil {
			s.modes.byPath = map[string]fs.FileMode{}
		}
	}
	return s.modes.byPath
}

func usualPerm(abs string, info fs.FileInfo) fs.FileMode {
	switch {
	case info.Mode()&fs.ModeDevice != 0:
		return 0o666
	case !Within(abs, userData):
		return 0o555
	case info.IsDir():
		return 0o755
	}
	return 0o644
}

// Perm gives the permission bits of the file with a name, which info describes.
func (p *Proc) Perm(name string, info fs.FileInfo) fs.FileMode {
	abs, _ := p.locate(name)
	if perm, ok := p.recordedModes()[abs]; ok {
		return perm
	}
	return usualPerm(abs, info)
}

// SetPerm changes what Perm gives.
func (p *Proc) SetPerm(name string, info fs.FileInfo, perm fs.FileMode) error {
	abs, _ := p.locate(name)
	switch {
	case perm == p.Perm(name, info):
		return nil
	case !Within(abs, userData):
		return syscall.EROFS
	case perm == usualPerm(abs, info):
		delete(p.modes.byPath, abs)
	default:
		p.modes.byPath[abs] = perm
	}
	p.modes.changed = true
	return nil
}

func (p *Proc) permits(abs string, flag int) bool {
	perm, ok := p.recordedModes()[abs]
	if flag&(os.O_WRONLY|os.O_RDWR) != 0 {
		return !ok || perm&0o200 != 0
	}
	return !ok || perm&0o400 != 0
}

// SaveModes keeps the modes for later calls. It is done at the end of each command.
func (s *System) SaveModes() error {
	if !s.modes.changed {
		return nil
	}
	s.modes.changed = false
	if len(s.modes.byPath) == 0 {
		return os.Remove(modesFile)
	}
	_ = os.Mkdir(tmp, 0o700)                // It may be there.
	data, _ := json.Marshal(s.modes.byPath) // Texts and numbers can't fail.
	return os.WriteFile(modesFile, data, 0o600)
}

func (p *Proc) forgetMode(abs string) {
	if _, ok := p.recordedModes()[abs]; ok {
		delete(p.modes.byPath, abs)
		p.modes.changed = true
	}
}

// Remove removes a file or an empty folder, and its mode.
func (p *Proc) Remove(name string, isDir bool) error {
	return p.Change(name, func(abs string) error {
		remove := syscall.Unlink
		if isDir {
			remove = syscall.Rmdir
		}
		err := remove(abs)
		if err == nil {
			p.forgetMode(abs)
		}
		return err
	})
}

// Rename moves a file or a folder, and the modes of all that is in it.
func (p *Proc) Rename(from, to string) error {
	return p.Change(from, func(source string) error {
		return p.Change(to, func(target string) error {
			if err := syscall.Rename(source, target); err != nil {
				return err
			}
			p.forgetMode(target)
			moved := map[string]fs.FileMode{}
			for name, perm := range p.modes.byPath {
				if Within(name, source) {
					moved[target+name[len(source):]] = perm
					p.forgetMode(name)
				}
			}
			maps.Copy(p.modes.byPath, moved)
			return nil
		})
	})
}

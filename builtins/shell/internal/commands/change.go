package commands

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func makeDir(p *proc.Proc, name string) error {
	if p.IsDir(name) {
		return syscall.EEXIST
	}
	return p.Change(name, func(abs string) error { return os.Mkdir(abs, 0o700) })
}

// makeDirs makes a folder and those above it, and tells made of each, as it was typed.
func makeDirs(p *proc.Proc, name string, made func(string)) error {
	if p.IsDir(name) {
		return nil
	}
	if parent := dirOf(name); parent != name {
		if err := makeDirs(p, parent, made); err != nil {
			return pick(errors.Is(err, syscall.EEXIST), error(syscall.ENOTDIR), err)
		}
	}
	err := makeDir(p, name)
	if err == nil && made != nil {
		made(name)
	}
	return err
}

func mkdir(p *proc.Proc) {
	o := p.Options("p|parents v|verbose m|mode=")
	made := func(name string) { p.Print(pick(o.Has("v"), "mkdir: created directory '"+name+"'\n", "")) }
	for _, name := range o.Operands(1, -1) {
		var err error
		if o.Has("p") {
			err = makeDirs(p, name, made)
		} else {
			err = makeDir(p, name)
			if err == nil {
				made(name)
			}
		}
		if err == nil && o.Has("m") {
			err = setPerm(p, name, changeMode(p, o.Get("m", ""), 0o777, true))
		}
		if err != nil {
			p.Failf(1, "cannot create directory ‘%s’: %s", name, proc.Reason(err))
		}
	}
}

func rmdir(p *proc.Proc) {
	for _, name := range p.Options("").Operands(1, -1) {
		if err := p.Remove(name, true); err != nil {
			p.Failf(1, "failed to remove '%s': %s", name, proc.Reason(err))
		}
	}
}

func rm(p *proc.Proc) {
	o := p.Options("r|R|recursive f|force d|dir v|verbose")
	for _, name := range o.Operands(pick(o.Has("f"), 0, 1), -1) {
		if base := path.Base(name); name != "" && (base == "." || base == ".." || p.Abs(name) == "/") {
			p.Failf(1, "refusing to remove '.', '..' or '/': skipping '%s'", name)
			continue
		}
		err := p.Walk(name, func(proc.Entry) bool { return o.Has("r") }, func(e proc.Entry) {
			if e.Info.IsDir() && !o.Has("r", "d") {
				p.Failf(1, "cannot remove '%s': Is a directory", e.Path)
			} else if err := p.Remove(e.Path, e.Info.IsDir()); err != nil {
				p.Failf(1, "cannot remove '%s': %s", e.Path, proc.Reason(err))
			} else if o.Has("v") {
				p.Printf("removed %s'%s'\n", pick(e.Info.IsDir(), "directory ", ""), e.Path)
			}
		})
		if err != nil && (!o.Has("f") || !errors.Is(err, fs.ErrNotExist)) {
			p.Failf(1, "cannot remove '%s': %s", name, proc.Reason(err))
		}
	}
}

func touch(p *proc.Proc) {
	o := p.Options("c|no-create d|date= r|reference= t=")
	when := chosenTime(p, o, p.Zone())
	if o.Has("t") {
		var err error
		if when, err = time.ParseInLocation(pick(strings.Contains(o.Get("t", ""), "."), "200601021504.05", "200601021504"), o.Get("t", ""), p.Zone()); err != nil {
			p.Unsupported("a time other than CCYYMMDDhhmm[.ss]")
		}
	}
	for _, name := range o.Operands(1, -1) {
		_, err := p.Stat(name)
		if err != nil && o.Has("c") {
			continue
		} else if err != nil {
			err = writeFile(p, name, strings.NewReader(""))
		}
		if err == nil {
			err = setTime(p, name, when)
		}
		if err != nil {
			p.Failf(1, "cannot touch '%s': %s", name, proc.Reason(err))
		}
	}
}

var placeholder = regexp.MustCompile(`^(.*?)(X{3,})([^X/]*)$`)

func mktemp(p *proc.Proc) {
	o := p.Options("d|directory p= t suffix=")
	m := placeholder.FindStringSubmatch(append(o.Operands(0, 1), "tmp.XXXXXXXXXX")[0])
	if m == nil {
		p.Fatalf(1, "too few X's in template ‘%s’", o.Args[0])
	}
	name := m[1]
	for range m[2] {
		name += string(rune('a' + rand.IntN(26)))
	}
	name += m[3] + o.Get("suffix", "")
	if len(o.Args) == 0 || o.Has("p", "t") {
		name = proc.Join(o.Get("p", cmp.Or(p.Getenv("TMPDIR"), "/tmp")), name)
	}
	var err error
	if o.Has("d") {
		err = makeDir(p, name)
	} else if file, failure := p.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL); failure != nil {
		err = failure
	} else {
		err = file.Close()
	}
	if err != nil {
		p.Fatalf(1, "failed to create ‘%s’: %s", name, proc.Reason(err))
	}
	p.Print(name, "\n")
}

func truncate(p *proc.Proc) {
	o := p.Options("s|size=")
	size := scaled(p, o.Get("s", ""), "bytes")
	for _, name := range o.Operands(1, -1) {
		file, err := p.Create(name, true)
		if err == nil {
			file.Close()
			err = p.Change(name, func(abs string) error { return os.Truncate(abs, int64(size)) })
		}
		if err != nil {
			p.Failf(1, "cannot truncate '%s': %s", name, proc.Reason(err))
		}
	}
}

package commands

import (
	"cmp"
	"io"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// transfers pairs each source of cp or mv with where it goes, and leaves out those that can't.
func transfers(p *proc.Proc, o *proc.Options, do func(from, to string, isDir bool)) {
	sources, target := o.Operands(pick(o.Has("t"), 1, 2), -1), o.Get("t", "")
	if !o.Has("t") {
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	into := p.IsDir(target) && !o.Has("T")
	if !into && (len(sources) > 1 || o.Has("t")) {
		_, err := p.Stat(target)
		p.Fatalf(1, "target '%s': %s", target, proc.Reason(cmp.Or[error](err, syscall.ENOTDIR)))
	}
	for _, from := range sources {
		to := pick(into, proc.Join(target, path.Base(from)), target)
		info, err := p.Stat(from)
		_, missing := p.Lstat(to)
		switch {
		case err != nil:
			p.Failf(1, "cannot stat '%s': %s", from, proc.Reason(err))
		case p.Abs(from) == p.Abs(to):
			p.Failf(1, "'%s' and '%s' are the same file", from, to)
		case proc.Within(p.Abs(to), p.Abs(from)):
			p.Failf(1, "cannot put '%s' into itself, '%s'", from, to)
		case !info.IsDir() && strings.HasSuffix(to, "/"):
			p.Failf(1, "cannot create regular file '%s': Not a directory", to)
		case missing == nil && o.Has("n") && !info.IsDir():
		default:
			do(from, to, info.IsDir())
		}
	}
}

func setTime(p *proc.Proc, name string, t time.Time) error {
	return p.Change(name, func(abs string) error { return os.Chtimes(abs, t, t) })
}

// writeFile closes the file even if reading exits.
func writeFile(p *proc.Proc, name string, content io.Reader) error {
	file, err := p.Create(name, false)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(p.Checked(file), content)
	return err
}

func cp(p *proc.Proc) {
	o := p.Options("r|R|recursive u|update a|archive p|preserve f|force n|no-clobber v|verbose t|target-directory= T|no-target-directory")
	transfers(p, o, func(from, to string, isDir bool) {
		if isDir && !o.Has("r", "a") {
			p.Failf(1, "-r not specified; omitting directory '%s'", from)
			return
		}
		_ = p.Walk(from, func(e proc.Entry) bool { // It was there just now.
			target := to + pick(e.Depth == 0, "", e.Path[min(len(e.Path), len(strings.TrimSuffix(from, "/"))):])
			return copyEntry(p, o, e, target)
		}, nil)
	})
}

func copyEntry(p *proc.Proc, o *proc.Options, e proc.Entry, target string) bool {
	existing, err := p.Stat(target)
	if err == nil && (e.Info.IsDir() && existing.IsDir() || o.Has("n") || o.Has("u") && !e.Info.ModTime().After(existing.ModTime())) {
		return true
	}
	if e.Info.IsDir() {
		err = makeDir(p, target)
	} else {
		for _, r := range p.Inputs([]string{p.Abs(e.Path)}, 1, "cannot open '%s' for reading: %s") {
			err = writeFile(p, target, r)
			if err == nil && o.Has("p", "a") {
				err = setTime(p, target, e.Info.ModTime())
			}
		}
	}
	// The modes of the skills are those of a read-only disk, and a copy is for changing.
	if perm := p.Perm(e.Path, e.Info); err == nil && (e.Info.IsDir() || e.Info.Mode().IsRegular()) && !proc.Within(p.Abs(e.Path), "/mnt/skills") {
		if o.Has("p", "a") {
			err = setPerm(p, target, perm)
		} else if existing == nil {
			err = setPerm(p, target, perm&^umask)
		}
	}
	if err != nil {
		p.Failf(1, "cannot create %s '%s': %s", pick(e.Info.IsDir(), "directory", "regular file"), target, proc.Reason(err))
	} else if o.Has("v") {
		p.Printf("'%s' -> '%s'\n", e.Path, target)
	}
	return err == nil
}

func mv(p *proc.Proc) {
	o := p.Options("f|force n|no-clobber v|verbose t|target-directory= T|no-target-directory")
	transfers(p, o, func(from, to string, _ bool) {
		if _, err := p.Lstat(to); err == nil && o.Has("n") {
			return
		}
		if err := p.Rename(from, to); err != nil {
			p.Failf(1, "cannot move '%s' to '%s': %s", from, to, proc.Reason(err))
		} else if o.Has("v") {
			p.Printf("renamed '%s' -> '%s'\n", from, to)
		}
	})
}

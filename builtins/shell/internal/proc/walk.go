package proc

import (
	"io/fs"
	"strings"
)

// Entry is a file met on a walk.
type Entry struct {
	// Path starts as the walk's root was typed.
	Path  string
	Depth int
	Info  fs.FileInfo
}

// Join puts a name in a folder, and keeps the folder as it was typed.
func Join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// Walk visits root and what is under it in the order of their names, without
// following links. enter says whether to go into a folder. leave, if it is set, is
// called after everything in the entry. The error is about root; others are reported.
func (p *Proc) Walk(root string, enter func(Entry) bool, leave func(Entry)) error {
	info, err := p.Lstat(root)
	if err == nil {
		p.walk(Entry{root, 0, info}, enter, leave)
	}
	return err
}

func (p *Proc) walk(e Entry, enter func(Entry) bool, leave func(Entry)) {
	if enter(e) && e.Info.IsDir() {
		children, err := p.ReadDir(e.Path)
		if err != nil {
			p.Failf(1, "'%s': %s", e.Path, Reason(err))
		}
		for _, child := range children {
			if info, err := child.Info(); err == nil { // or it has gone
				p.walk(Entry{Join(e.Path, child.Name()), e.Depth + 1, info}, enter, leave)
			}
		}
	}
	if leave != nil {
		leave(e)
	}
}

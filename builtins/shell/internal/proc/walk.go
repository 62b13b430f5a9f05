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
		for _, child := range p.children(e.Path) {
			if info, err := child.Info(); err == nil { // or it has gone
				p.walk(Entry{Join(e.Path, child.Name()), e.Depth + 1, info}, enter, leave)
			}
		}
	}
	if leave != nil {
		leave(e)
	}
}

// RegularFiles visits those under a folder in Walk's order, but asks nothing about each, which is
// most of a walk's time. enter says by its name whether to go into a further folder.
func (p *Proc) RegularFiles(folder string, enter func(name string) bool, visit func(path string)) {
	for _, child := range p.children(folder) {
		if path := Join(folder, child.Name()); child.Type().IsRegular() {
			visit(path)
		} else if child.IsDir() && enter(child.Name()) {
			p.RegularFiles(path, enter, visit)
		}
	}
}

func (p *Proc) children(folder string) []fs.DirEntry {
	children, err := p.ReadDir(folder)
	if err != nil {
		p.Failf(1, "'%s': %s", folder, Reason(err))
	}
	return children
}

package commands

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// dirOf is path.Dir without the cleaning, so that "./a/b" gives "./a".
func dirOf(name string) string {
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	return cmp.Or(strings.TrimRight(dir, "/"), pick(strings.HasPrefix(name, "/"), "/", "."))
}

func dirname(p *proc.Proc) {
	for _, name := range p.Options("").Operands(1, -1) {
		p.Print(dirOf(name), "\n")
	}
}

func basename(p *proc.Proc) {
	o := p.Options("+a|multiple s|suffix=")
	names, suffix := o.Operands(1, pick(o.Has("a", "s"), -1, 2)), o.Get("s", "")
	if !o.Has("a", "s") && len(names) == 2 {
		names, suffix = names[:1], names[1]
	}
	for _, name := range names {
		base := pick(name == "", "", path.Base(name))
		p.Print(cmp.Or(strings.TrimSuffix(base, suffix), base), "\n")
	}
}

// readlink and realpath have no links to resolve: no command can make one.
func readlink(p *proc.Proc) {
	o := p.Options("f|canonicalize")
	p.Args = append([]string{"--"}, o.Operands(1, -1)...)
	if !o.Has("f") {
		p.Exit(1)
	}
	realpath(p)
}

func realpath(p *proc.Proc) {
	o := p.Options("e|canonicalize-existing m|canonicalize-missing s|strip relative-to=")
	for _, name := range o.Operands(1, -1) {
		if _, err := p.Stat(pick(o.Has("e"), name, dirOf(name))); err != nil && !o.Has("m") {
			p.Failf(1, "%s: %s", name, proc.Reason(err))
		} else if o.Has("relative-to") {
			relative, _ := filepath.Rel(p.Abs(o.Get("relative-to", "")), p.Abs(name)) // Both are absolute.
			p.Print(relative, "\n")
		} else {
			p.Print(p.Abs(name), "\n")
		}
	}
}

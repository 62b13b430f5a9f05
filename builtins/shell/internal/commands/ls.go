package commands

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// WASI shows no owners or blocks. Every file is listed as this user's, on a disk with blocks of 4 KiB.
const (
	owner    = "user"
	fullTime = "2006-01-02 15:04:05.000000000 -0700"
)

func diskUsage(info fs.FileInfo) int64 { return (info.Size() + 4095) &^ 4095 }

func modeText(info fs.FileInfo, perm fs.FileMode) string {
	kind := map[fs.FileMode]string{0: "-", fs.ModeDir: "d", fs.ModeSymlink: "l"}[info.Mode().Type()]
	return cmp.Or(kind, "c") + perm.String()[1:]
}

// humanSize rounds up, as GNU's tools do.
func humanSize(size int64) string {
	n, unit := float64(size), ""
	for _, larger := range []string{"K", "M", "G", "T"} {
		if math.Ceil(n) >= 1024 {
			n, unit = n/1024, larger
		}
	}
	if tenths := math.Ceil(n*10) / 10; unit != "" && tenths < 10 {
		return fmt.Sprintf("%.1f%s", tenths, unit)
	}
	return fmt.Sprintf("%.0f%s", math.Ceil(n), unit)
}

type lister struct {
	*proc.Proc
	o   *proc.Options
	gap string
}

func ls(p *proc.Proc) {
	o := p.Options("l 1 a|all A|almost-all h|human-readable R|recursive d|directory t S r|reverse F|classify p color? group-directories-first")
	l := &lister{Proc: p, o: o}
	var files, dirs []proc.Entry
	for _, name := range pick(len(o.Args) == 0, []string{"."}, o.Args) {
		if info, err := p.Stat(name); err != nil {
			p.Failf(2, "cannot access '%s': %s", name, proc.Reason(err))
		} else if info.IsDir() && !o.Has("d") {
			dirs = append(dirs, proc.Entry{Path: name, Info: info})
		} else {
			files = append(files, proc.Entry{Path: name, Info: info})
		}
	}
	l.list("", l.sorted(files))
	for _, dir := range l.sorted(dirs) {
		l.folder(dir.Path)
	}
}

func (l *lister) sorted(entries []proc.Entry) []proc.Entry {
	by, sign, dirsFirst := l.o.Last("t", "S"), pick(l.o.Has("r"), -1, 1), l.o.Has("group-directories-first")
	slices.SortFunc(entries, func(a, b proc.Entry) int {
		if dirsFirst && a.Info.IsDir() != b.Info.IsDir() {
			return pick(a.Info.IsDir(), -1, 1)
		}
		return sign * cmp.Or(pick(by == "t", b.Info.ModTime().Compare(a.Info.ModTime()), 0),
			pick(by == "S", cmp.Compare(b.Info.Size(), a.Info.Size()), 0), strings.Compare(a.Path, b.Path))
	})
	return entries
}

func (l *lister) folder(dir string) {
	if len(l.o.Args) > 1 || l.o.Has("R") {
		l.Print(l.gap, dir, ":\n")
		l.gap = "\n"
	}
	children, err := l.ReadDir(dir)
	if err != nil {
		l.Failf(2, "cannot open directory '%s': %s", dir, proc.Reason(err))
		return
	}
	names := pick(l.o.Last("a", "A") == "a", []string{".", ".."}, nil)
	for _, child := range children {
		if l.o.Has("a", "A") || !strings.HasPrefix(child.Name(), ".") {
			names = append(names, child.Name())
		}
	}
	var entries []proc.Entry
	var total int64
	for _, name := range names {
		if info, err := l.Lstat(proc.Join(dir, name)); err == nil { // or it has gone
			entries, total = append(entries, proc.Entry{Path: name, Info: info}), total+diskUsage(info)
		}
	}
	if l.o.Has("l") {
		l.Print("total ", pick(l.o.Has("h"), humanSize(total), fmt.Sprint(total>>10)), "\n")
	}
	l.list(proc.Join(dir, ""), l.sorted(entries))
	for _, e := range entries {
		if l.o.Has("R") && e.Info.IsDir() && e.Path != "." && e.Path != ".." {
			l.folder(proc.Join(dir, e.Path))
		}
	}
}

// list shows entries whose paths come after a prefix.
func (l *lister) list(prefix string, entries []proc.Entry) {
	size := func(e proc.Entry) string {
		return pick(l.o.Has("h"), humanSize(e.Info.Size()), fmt.Sprint(e.Info.Size()))
	}
	width := 0
	for _, e := range entries {
		width = max(width, len(size(e)))
	}
	for _, e := range entries {
		perm := l.Perm(prefix+e.Path, e.Info)
		l.gap = "\n"
		if l.o.Has("l") {
			age := time.Since(e.Info.ModTime())
			layout := pick(-time.Minute < age && age < 182*24*time.Hour, "Jan _2 15:04", "Jan _2  2006")
			l.Printf("%s 1 %s %s %*s %s ", modeText(e.Info, perm), owner, owner, width, size(e), e.Info.ModTime().In(l.Zone()).Format(layout))
		}
		l.Print(e.Path, pick(e.Info.IsDir() && l.o.Has("F", "p"), "/\n", pick(l.o.Has("F") && perm&0o111 != 0, "*\n", "\n")))
	}
}

func du(p *proc.Proc) {
	o := p.Options("s|summarize h|human-readable a|all c|total b|bytes k m d|max-depth= apparent-size")
	depth := pick(o.Has("s"), 0, o.Count("d", math.MaxInt))
	report := func(size int64, name string) {
		unit := map[string]int64{"b": 1, "m": 1 << 20, "k": 1 << 10, "": 1 << 10}[o.Last("b", "k", "m")]
		p.Print(pick(o.Has("h"), humanSize(size), fmt.Sprint((size+unit-1)/unit)), "\t", name, "\n")
	}
	sums := []int64{0} // of each entry that the walk is in, after the grand total
	for _, name := range pick(len(o.Args) == 0, []string{"."}, o.Args) {
		err := p.Walk(name, func(e proc.Entry) bool {
			sums = append(sums, pick(o.Has("b", "apparent-size"), e.Info.Size(), diskUsage(e.Info)))
			return true
		}, func(e proc.Entry) {
			size := sums[e.Depth+1]
			sums = sums[:e.Depth+1]
			sums[e.Depth] += size
			if e.Depth == 0 || e.Depth <= depth && (e.Info.IsDir() || o.Has("a")) {
				report(size, e.Path)
			}
		})
		if err != nil {
			p.Failf(1, "cannot access '%s': %s", name, proc.Reason(err))
		}
	}
	if o.Has("c") {
		report(sums[0], "total")
	}
}

// expandFormat fills in the directives of stat or find. value also gets the text after the verb, and gives back what it doesn't use.
func expandFormat(format string, value func(verb byte, after string) (text, rest string)) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		d, after := cformat.Cut(after, func() int { return 0 })
		before, format = "%", after
		if d.Verb != '%' {
			before, format = value(d.Verb, after)
		}
		out.WriteString(d.Pad(before, 0))
	}
}

func stat(p *proc.Proc) {
	o := p.Options("c|format= printf= L|dereference")
	format := o.Get("c", "  File: %n\n  Size: %-10s\t%F\nModify: %y") + "\n"
	if o.Has("printf") {
		format = cformat.Unescape(o.Get("printf", ""))
	}
	for _, name := range o.Operands(1, -1) {
		info, err := p.Stat(name)
		if err != nil {
			p.Failf(1, "cannot statx '%s': %s", name, proc.Reason(err))
			continue
		}
		values := map[byte]string{
			'n': name, 'N': "'" + name + "'", 's': fmt.Sprint(info.Size()), 'U': owner, 'G': owner,
			'y': info.ModTime().In(p.Zone()).Format(fullTime), 'Y': fmt.Sprint(info.ModTime().Unix()),
			'a': fmt.Sprintf("%o", p.Perm(name, info)), 'A': modeText(info, p.Perm(name, info)),
			'F': pick(info.IsDir(), "directory", pick(info.Size() == 0, "regular empty file", "regular file")),
		}
		p.Print(expandFormat(format, func(verb byte, after string) (string, string) {
			if values[verb] == "" {
				p.Unsupported("the directive %%%c", verb)
			}
			return values[verb], after
		}))
	}
}

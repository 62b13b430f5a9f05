package commands

import (
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/linediff"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

type differ struct {
	*proc.Proc
	o       *proc.Options
	options string // as typed, for the heading of each pair in a folder
}

func diff(p *proc.Proc) {
	o := p.Options("u U= unified? q|brief r|recursive N|new-file s|report-identical-files i|ignore-case w|ignore-all-space " +
		"b|ignore-space-change strip-trailing-cr a|text label= x|exclude=")
	if len(o.Args) != 2 {
		p.Fatalf(2, "two files or folders are needed")
	}
	options := slices.DeleteFunc(slices.Clone(p.Args), func(arg string) bool { return slices.Contains(o.Args, arg) })
	d, a, b := differ{p, o, strings.Join(append(options, ""), " ")}, o.Args[0], o.Args[1]
	switch dirA, dirB := p.IsDir(a), p.IsDir(b); {
	case dirA && dirB:
		d.folders(a, b)
	case dirA:
		d.files(proc.Join(a, path.Base(b)), b, false)
	case dirB:
		d.files(a, proc.Join(b, path.Base(a)), false)
	default:
		d.files(a, b, false)
	}
}

func (d differ) differs(format string, args ...any) {
	d.Printf(format, args...)
	d.Status = max(d.Status, 1)
}

func (d differ) folders(a, b string) {
	sides := map[string]int{}
	for side, dir := range []string{a, b} {
		entries, _ := d.ReadDir(dir) // With -N one may be missing.
		for _, entry := range entries {
			sides[entry.Name()] |= 1 << side
		}
	}
	excluded := anyGlob(d.Proc, d.o.All("x"))
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		switch x, y := proc.Join(a, name), proc.Join(b, name); {
		case excluded(name):
		case sides[name] != 3 && !d.o.Has("N"):
			d.differs("Only in %s: %s\n", pick(sides[name] == 1, a, b), name)
		case !d.IsDir(x) && !d.IsDir(y):
			d.files(x, y, true)
		case sides[name] == 3 && d.IsDir(x) != d.IsDir(y):
			kind := func(name string) string { return pick(d.IsDir(name), "directory", "regular file") }
			d.differs("File %s is a %s while file %s is a %s\n", x, kind(x), y, kind(y))
		case d.o.Has("r"):
			d.folders(x, y)
		default:
			d.Printf("Common subdirectories: %s and %s\n", x, y)
		}
	}
}

var blanks = regexp.MustCompile(`[ \t\r]+`)

// side is one of two files: its lines, and what is compared of each.
type side struct {
	heading     string
	lines, keys []string
	binary      bool
}

func (d differ) read(name string) (s side) {
	modified, text := time.Unix(0, 0), ""
	info, err := d.Stat(name)
	if err == nil {
		modified = info.ModTime()
	}
	if err == nil || name == "-" || !d.o.Has("N") {
		text = d.ReadFile(name, 2)
	}
	if d.o.Has("strip-trailing-cr") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	s.heading, s.binary = name+"\t"+modified.In(d.Zone()).Format(fullTime), strings.Contains(text, "\x00") && !d.o.Has("a")
	s.lines = slices.Collect(strings.Lines(text))
	s.keys = slices.Clone(s.lines)
	if d.o.Has("i", "w", "b") {
		for i, key := range s.keys {
			if d.o.Has("w", "b") {
				key = blanks.ReplaceAllString(strings.TrimRight(key, " \t\r\n"), pick(d.o.Has("w"), "", " "))
			}
			s.keys[i] = pick(d.o.Has("i"), strings.ToLower(key), key)
		}
	}
	return s
}

func (d differ) files(nameA, nameB string, inFolder bool) {
	a, b := d.read(nameA), d.read(nameB)
	switch {
	case slices.Equal(a.keys, b.keys):
		if d.o.Has("s") {
			d.Printf("Files %s and %s are identical\n", nameA, nameB)
		}
		return
	case d.o.Has("q") || a.binary || b.binary:
		d.differs("%s %s and %s differ\n", pick(d.o.Has("q"), "Files", "Binary files"), nameA, nameB)
		return
	case inFolder:
		d.Printf("diff %s%s %s\n", d.options, nameA, nameB)
	}
	changes := linediff.Changes(a.keys, b.keys, d.Check)
	d.Status = max(d.Status, 1)
	if !d.o.Has("u", "U", "unified") {
		d.normal(a.lines, b.lines, changes)
		return
	}
	headings := append(d.o.All("label"), []string{a.heading, b.heading}[min(2, len(d.o.All("label"))):]...)
	d.Printf("--- %s\n+++ %s\n", headings[0], headings[1])
	margin := d.o.Count("U", 3)
	if d.o.Get("unified", "") != "" {
		margin = d.o.Count("unified", 3)
	}
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Start-changes[n-1].End <= 2*margin {
			n++
		}
		d.hunk(a.lines, b.lines, changes[:n], margin)
		changes = changes[n:]
	}
}

func (d differ) marked(mark string, lines []string) {
	for _, line := range lines {
		d.Print(mark, line, pick(strings.HasSuffix(line, "\n"), "", "\n\\ No newline at end of file\n"))
	}
}

func (d differ) normal(a, b []string, changes []linediff.Change) {
	span := func(start, end int) string {
		return pick(end-start > 1, fmt.Sprint(start+1, ","), "") + strconv.Itoa(end)
	}
	for _, c := range changes {
		kind := pick(c.Start == c.End, "a", pick(c.NewStart == c.NewEnd, "d", "c"))
		d.Print(span(c.Start, c.End), kind, span(c.NewStart, c.NewEnd), "\n")
		d.marked("< ", a[c.Start:c.End])
		d.Print(pick(kind == "c", "---\n", ""))
		d.marked("> ", b[c.NewStart:c.NewEnd])
	}
}

func (d differ) hunk(a, b []string, changes []linediff.Change, margin int) {
	span := func(start, end int) string {
		return pick(end-start == 1, strconv.Itoa(end), fmt.Sprintf("%d,%d", min(start+1, end), end-start))
	}
	first, last := changes[0], changes[len(changes)-1]
	lead, trail := min(margin, first.Start), min(margin, len(a)-last.End)
	d.Printf("@@ -%s +%s @@\n", span(first.Start-lead, last.End+trail), span(first.NewStart-lead, last.NewEnd+trail))
	at := first.Start - lead
	for _, c := range changes {
		d.marked(" ", a[at:c.Start])
		d.marked("-", a[c.Start:c.End])
		d.marked("+", b[c.NewStart:c.NewEnd])
		at = c.End
	}
	d.marked(" ", a[at:at+trail])
}

func cmpCommand(p *proc.Proc) {
	o := p.Options("s|quiet|silent")
	names := o.Operands(2, 2)
	if o.Has("s") {
		p.Stdout, p.Stderr = io.Discard, io.Discard
	}
	a, b := p.ReadFile(names[0], 2), p.ReadFile(names[1], 2)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same < min(len(a), len(b)) {
		p.Printf("%s %s differ: byte %d, line %d\n", names[0], names[1], same+1, 1+strings.Count(a[:same], "\n"))
		p.Status = 1
	} else if a != b {
		p.Fatalf(1, "EOF on %s after byte %d", pick(len(a) < len(b), names[0], names[1]), same)
	}
}

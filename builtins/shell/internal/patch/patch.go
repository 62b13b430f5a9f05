// Package patch applies differences to files as GNU's patch does when it has no terminal
// on which to ask: with offsets and fuzz, and with files of rejects.
package patch

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

type patcher struct {
	*proc.Proc
	o *proc.Options
}

// Main is the patch command.
func Main(p *proc.Proc) {
	o := p.Options("p|strip= i|input= o|output= d|directory= R|reverse N|forward f|force s|silent|quiet b|backup " +
		"F|fuzz= u|unified dry-run no-backup-if-mismatch")
	p.Dir = p.Abs(o.Get("d", "."))
	source := o.Get("i", "-")
	if len(o.Operands(0, 2)) == 2 {
		source = o.Args[1]
	}
	text := p.ReadFile(source, 2)
	files, err := parse(slices.Collect(strings.Lines(text)))
	if err != nil {
		p.Fatalf(2, "**** %v", err)
	}
	files = slices.DeleteFunc(files, func(f filePatch) bool { return f.hunks == nil })
	if len(files) == 0 && text != "" {
		p.Fatalf(2, "**** Only garbage was found in the patch input.")
	} else if len(files) > 1 && o.Has("o") || o.Get("o", "") == "-" {
		p.Unsupported("-o for several files, or for standard output,")
	}
	for _, f := range files {
		if o.Has("R") {
			f.absent = [2]bool{f.absent[1], f.absent[0]}
			for i, h := range f.hunks {
				f.hunks[i] = h.reversed()
			}
		}
		patcher{p, o}.file(f)
	}
}

// stripped gives a name without the folders that -p takes off, which by default are all of them.
func (p patcher) stripped(name string) string {
	if name == "/dev/null" {
		return name
	}
	parts := strings.Split(name, "/")
	return strings.Join(parts[min(len(parts), p.o.Count("p", len(parts)-1)):], "/")
}

// target is the file to change: the operand, or the shortest of the patch's names that exists.
func (p patcher) target(f filePatch) (best string) {
	if len(p.o.Args) > 0 {
		return p.o.Args[0]
	}
	rank := func(name string) int {
		return strings.Count(name, "/")<<32 + len(path.Base(name))<<16 + len(name)
	}
	var creatable string
	for _, name := range f.names {
		name = p.stripped(name)
		if name == "" || path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
			continue
		} else if _, err := p.Stat(name); err == nil && (best == "" || rank(name) < rank(best)) {
			best = name
		} else if f.absent[0] || len(f.hunks[0].side(0)) == 0 && f.hunks[0].starts[0] == 0 {
			creatable = name
		}
	}
	return cmp.Or(best, creatable)
}

func (p patcher) say(format string, args ...any) {
	if !p.o.Has("s") {
		p.Printf(format, args...)
	}
}

func plural(n int) string {
	if n == 1 {
		return ""
	}
	return "s"
}

func (p patcher) file(f filePatch) {
	name := p.target(f)
	if name == "" {
		p.Failf(1, "can't find file to patch for %s; perhaps you used the wrong -p or --strip option?", cmp.Or(f.names[1], "this input"))
		return
	}
	var original string
	_, missing := p.Stat(name)
	if missing == nil || len(f.hunks[0].side(0)) > 0 {
		original = p.ReadFile(name, 2)
	}
	output, verb, from := p.o.Get("o", name), "patching", ""
	if p.o.Has("dry-run") {
		verb = "checking"
	}
	if output != name {
		from = " (read from " + name + ")"
	}
	if f.absent[0] && original != "" {
		p.Failf(1, "the patch would create the file %s, which already exists; skipping it", name)
		return
	}
	p.say("%s file %s%s\n", verb, output, from)
	r := p.apply(slices.Collect(strings.Lines(original)), f.hunks)
	if len(r.rejects) > 0 {
		p.reject(f, output, r)
	}
	if p.o.Has("dry-run") || r.ignored {
		return
	}
	if p.o.Has("b") || !r.exact && !p.o.Has("no-backup-if-mismatch", "o") {
		p.save(output+".orig", original)
	}
	if !f.absent[1] || r.text != "" {
		p.save(output, r.text)
	} else if err := p.Remove(output, false); err != nil {
		p.Fatalf(2, "**** Can't remove file %s: %s", output, proc.Reason(err))
	} else {
		// Folders that it leaves empty go too.
		for dir := path.Dir(output); dir != "." && !path.IsAbs(dir) && p.Remove(dir, true) == nil; {
			dir = path.Dir(dir)
		}
	}
}

func (p patcher) save(name, content string) {
	err := p.Change(path.Dir(name), func(abs string) error { return os.MkdirAll(abs, 0o700) })
	if err = cmp.Or(err, p.Replace(name, []byte(content))); err != nil {
		p.Fatalf(2, "**** Can't write file %s: %s", name, proc.Reason(err))
	}
}

func (p patcher) reject(f filePatch, output string, r result) {
	outcome := "FAILED"
	if r.ignored {
		outcome = "ignored"
	}
	p.Status = 1
	p.Printf("%d out of %d hunk%s %s", len(r.rejects), len(f.hunks), plural(len(f.hunks)), outcome)
	if !p.o.Has("dry-run") {
		p.Printf(" -- saving rejects to file %s.rej", output)
		p.save(output+".rej", fmt.Sprintf("--- %s\n+++ %s\n%s", p.stripped(f.names[0]), p.stripped(f.names[1]), strings.Join(r.rejects, "")))
	}
	p.Print("\n")
}

// result is a file after its hunks. It is exact if each of them fitted where it said.
type result struct {
	text           string
	rejects        []string
	exact, ignored bool
}

// place gives where a hunk fits with the least fuzz, or -1. With mayBeReversed, it stops
// if the reverse of the hunk fits first.
func (p patcher) place(h hunk, file []string, offset, done int, mayBeReversed bool) (at, fuzz int, reversed bool) {
	for fuzz := range 1 + min(p.o.Count("F", 2), len(h.lines)) {
		if at := h.locate(file, h.starts[0]+offset, done, fuzz); at >= 0 {
			return at, fuzz, false
		} else if mayBeReversed && h.reversed().locate(file, h.starts[1], done, fuzz) >= 0 {
			return -1, 0, true
		}
	}
	return -1, 0, false
}

func (p patcher) apply(file []string, hunks []hunk) (r result) {
	var out []string
	done, offset := 0, 0
	r.exact = true
	for i, h := range hunks {
		p.Check()
		at, fuzz, reversed := p.place(h, file, offset, done, i == 0 && !p.o.Has("f"))
		if reversed {
			return p.ignore(hunks)
		}
		growth := len(out) - done
		if at < 0 {
			p.say("Hunk #%d FAILED at %d.\n", i+1, h.starts[0]+growth+1)
			r.rejects, r.exact = append(r.rejects, h.text(growth)), false
			continue
		}
		offset = at - h.starts[0]
		if fuzz > 0 || offset != 0 {
			r.exact = false
			p.say("Hunk #%d succeeded at %d%s.\n", i+1, at+growth+1, mismatch(fuzz, offset))
		}
		for _, line := range h.lines {
			if line[0] != ' ' && done < min(at, len(file)) {
				out, done = append(out, file[done:min(at, len(file))]...), min(at, len(file))
			}
			if line[0] == '+' {
				out = append(out, line[1:])
				continue
			}
			at++
			if line[0] == '-' {
				done = min(at, len(file))
			}
		}
	}
	out = append(out, file[done:]...)
	for i, line := range out[:max(0, len(out)-1)] {
		if !strings.HasSuffix(line, "\n") {
			out[i] += "\n"
		}
	}
	r.text = strings.Join(out, "")
	return r
}

func mismatch(fuzz, offset int) (text string) {
	if fuzz > 0 {
		text = fmt.Sprint(" with fuzz ", fuzz)
	}
	if offset != 0 {
		text += fmt.Sprintf(" (offset %d line%s)", offset, plural(offset))
	}
	return text
}

func (p patcher) ignore(hunks []hunk) result {
	switch {
	case p.o.Has("R"):
		p.Print("Unreversed patch detected!  Skipping patch.\n")
	case p.o.Has("N"):
		p.Print("Reversed (or previously applied) patch detected!  Skipping patch.\n")
	default:
		p.Print("Reversed (or previously applied) patch detected!  Assume -R? [n] \nApply anyway? [n] \nSkipping patch.\n")
	}
	r := result{ignored: true}
	for _, h := range hunks {
		r.rejects = append(r.rejects, h.text(0))
	}
	return r
}

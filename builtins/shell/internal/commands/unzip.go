package commands

import (
	"archive/zip"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func unzip(p *proc.Proc) {
	o := p.Options("l p o n q j t Z 1 d=")
	archive, wanted := o.Operands(1, -1)[0], anyGlob(p, o.Args[1:])
	data := strings.NewReader(p.ReadFile(archive, 9))
	z, err := zip.NewReader(data, data.Size())
	if err != nil {
		p.Fatalf(9, "%s: %v", archive, err)
	}
	members := slices.DeleteFunc(z.File, func(f *zip.File) bool { return len(o.Args) > 1 && !wanted(f.Name) })
	if len(members) == 0 {
		p.Fatalf(11, "no file in %s matches", archive)
	}
	if o.Has("Z") != o.Has("1") {
		p.Unsupported("-Z without -1")
	} else if o.Has("Z") {
		for _, f := range members {
			p.Print(f.Name, "\n")
		}
		return
	}
	say := pick(o.Has("q", "p"), func(string, ...any) {}, p.Printf)
	say("Archive:  %s\n", archive)
	if o.Has("l") {
		listZip(p, members, len(o.All("q")) > 1)
		return
	}
	for _, f := range members {
		name, isDir := pick(o.Has("j"), path.Base(f.Name), f.Name), f.FileInfo().IsDir()
		target := path.Join(o.Get("d", "."), name)
		_, missing := p.Stat(target)
		content, err := f.Open()
		switch {
		case err != nil:
		case o.Has("t"):
			_, err = io.Copy(p.Checked(io.Discard), content)
			if err == nil {
				say("    testing: %-22s   OK\n", f.Name)
			}
		case o.Has("p"):
			_, err = io.Copy(p.Out(), content)
		case isDir && o.Has("j"), missing == nil && (isDir || o.Has("n")):
		case missing == nil && !o.Has("o"):
			p.Failf(1, "%s exists; use -o to overwrite it", target)
		default:
			if isDir {
				say("   creating: %s/\n", target)
			} else {
				say("%11s: %-22s  \n", pick(f.Method == zip.Store, "extracting", "inflating"), target)
			}
			extract(p, o.Get("d", "."), name, f.FileInfo(), content)
		}
		if err != nil {
			p.Failf(2, "%s: %v", f.Name, err)
		}
	}
	if o.Has("t") && p.Status == 0 {
		p.Printf("No errors detected in compressed data of %s.\n", archive)
	}
}

func listZip(p *proc.Proc, members []*zip.File, bare bool) {
	p.Print(pick(bare, "", "  Length      Date    Time    Name\n---------  ---------- -----   ----\n"))
	var total uint64
	for _, f := range members {
		p.Printf("%9d  %s   %s\n", f.UncompressedSize64, f.Modified.Format("2006-01-02 15:04"), f.Name)
		total += f.UncompressedSize64
	}
	if !bare {
		p.Printf("---------%28s\n%9d%21s%d file%s\n", "-------", total, "", len(members), pick(len(members) == 1, "", "s"))
	}
}

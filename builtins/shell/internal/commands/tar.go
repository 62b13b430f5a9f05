package commands

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func tarCommand(p *proc.Proc) {
	if len(p.Args) > 0 && !strings.HasPrefix(p.Args[0], "-") { // as in "tar czf"
		p.Args = slices.Concat([]string{"-" + p.Args[0]}, p.Args[1:])
	}
	o := p.Options("c|create x|extract t|list f|file= z|gzip v|verbose C|directory= O|to-stdout exclude= strip-components=")
	if len(o.All("C")) > 1 {
		p.Unsupported("more than one -C")
	} else if !p.IsDir(o.Get("C", ".")) {
		p.Fatalf(2, "%s: Cannot open: No such file or directory", o.Get("C", ""))
	}
	archive, globs := o.Get("f", "-"), anyGlob(p, o.All("exclude"))
	excluded := func(name string) bool { // A pattern may match any run of a name's parts.
		parts := strings.Split(name, "/")
		for from := range parts {
			for to := from; to < len(parts); to++ {
				if globs(strings.Join(parts[from:to+1], "/")) {
					return true
				}
			}
		}
		return false
	}
	var err error
	switch o.Last("c", "x", "t") {
	case "":
		p.Fatalf(2, "one of -c, -x and -t is needed")
	case "c":
		err = createTar(p, o, archive, excluded)
	default:
		for _, r := range p.Inputs([]string{archive}, 2, "%s: Cannot open: %s") {
			err = readTar(p, o, proc.Buffered(r), excluded)
		}
	}
	if err != nil {
		p.Failf(2, "%s: %s", archive, proc.Reason(err))
	}
}

func createTar(p *proc.Proc, o *proc.Options, archive string, excluded func(string) bool) (err error) {
	names, listing, out := o.Operands(1, -1), p.Stderr, p.Stdout
	if archive != "-" {
		file, err := p.Create(archive, false)
		if err != nil {
			return err
		}
		defer file.Close()
		listing, out = p.Out(), file
	}
	buffered := bufio.NewWriter(p.Checked(out))
	defer buffered.Flush()
	out = buffered
	if o.Has("z") {
		packer := gzip.NewWriter(out)
		defer packer.Close()
		out = packer
	}
	w, self := tar.NewWriter(out), p.Abs(archive)
	p.Dir = p.Abs(o.Get("C", "."))
	for _, name := range names {
		missing := p.Walk(name, func(e proc.Entry) bool {
			if err != nil || excluded(e.Path) || p.Abs(e.Path) == self {
				return false
			}
			header := &tar.Header{Name: strings.TrimLeft(e.Path, "/"), Mode: int64(packedPerm(p, e)), Size: e.Info.Size(), ModTime: e.Info.ModTime()}
			if e.Info.IsDir() {
				header.Name, header.Size = proc.Join(header.Name, ""), 0
			} else if !e.Info.Mode().IsRegular() {
				p.Failf(2, "%s: skipped, as it is not a regular file", e.Path)
				return false
			}
			if o.Has("v") {
				fmt.Fprintln(listing, header.Name)
			}
			err = w.WriteHeader(header)
			if err == nil && header.Size > 0 {
				for _, r := range p.Inputs([]string{p.Abs(e.Path)}, 2, "%s: Cannot open: %s") {
					_, err = io.CopyN(w, r, header.Size)
				}
			}
			return true
		}, nil)
		if missing != nil {
			p.Failf(2, "%s: Cannot stat: %s", name, proc.Reason(missing))
		}
	}
	return cmp.Or(err, w.Close())
}

func readTar(p *proc.Proc, o *proc.Options, in *bufio.Reader, excluded func(string) bool) error {
	r := tar.NewReader(in)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		unpacker, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		r = tar.NewReader(unpacker)
	}
	found := map[string]bool{}
	for {
		header, err := r.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return fmt.Errorf("%w (this sandbox reads plain and gzip archives)", err)
		}
		wanted := len(o.Args) == 0
		for _, name := range o.Args {
			if proc.Within(header.Name, strings.TrimSuffix(name, "/")) {
				wanted, found[name] = true, true
			}
		}
		if !wanted || excluded(header.Name) || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		info := header.FileInfo()
		if o.Has("t") && o.Has("v") {
			p.Printf("%s %s/%s %9d %s ", modeText(info, info.Mode().Perm()), owner, owner, header.Size, header.ModTime.In(p.Zone()).Format("2006-01-02 15:04"))
		}
		if o.Has("t", "v") {
			p.Print(header.Name, "\n")
		}
		parts := strings.Split(header.Name, "/")
		switch name := strings.Join(parts[min(len(parts), o.Count("strip-components", 0)):], "/"); {
		case o.Has("t") || name == "":
		case o.Has("O"):
			if _, err := io.Copy(p.Out(), r); err != nil {
				return err
			}
		case header.Typeflag == tar.TypeLink:
			p.Failf(2, "%s: skipped: this sandbox has no links", name)
		default:
			extract(p, o.Get("C", "."), name, info, r)
		}
	}
	for _, name := range o.Args {
		if !found[name] {
			p.Failf(2, "%s: Not found in archive", name)
		}
	}
	return nil
}

// packedPerm lets the owner write to what came from the read-only skills.
func packedPerm(p *proc.Proc, e proc.Entry) fs.FileMode {
	return p.Perm(e.Path, e.Info) | pick[fs.FileMode](proc.Within(p.Abs(e.Path), "/mnt/skills"), 0o200, 0)
}

// extract makes one member of an archive, which may not lead out of dir.
func extract(p *proc.Proc, dir, name string, info fs.FileInfo, content io.Reader) {
	target := path.Join(dir, name)
	var err error
	switch {
	case slices.Contains(strings.Split(name, "/"), ".."):
		err = errors.New("skipped: its name contains '..'")
	case info.IsDir():
		err = makeDirs(p, target, nil)
	case !info.Mode().IsRegular():
		err = errors.New("skipped: this sandbox has no links or devices")
	default:
		err = makeDirs(p, path.Dir(target), nil)
		if err == nil {
			err = writeFile(p, target, content)
		}
		if err == nil {
			err = setPerm(p, target, info.Mode().Perm()&^umask|0o400)
		}
		if err == nil && info.ModTime().Unix() > 0 {
			err = setTime(p, target, info.ModTime())
		}
	}
	if err != nil {
		p.Failf(2, "%s: %s", name, proc.Reason(err))
	}
}

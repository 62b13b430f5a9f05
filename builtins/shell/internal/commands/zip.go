package commands

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"errors"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// zipCommand adds files to an archive, in the place of any members that have their names.
func zipCommand(p *proc.Proc) {
	var patterns []string // -x takes all that follows it, up to another option
	for i := slices.Index(p.Args, "-x"); i >= 0; i = slices.Index(p.Args, "-x") {
		end := i + 1
		for end < len(p.Args) && !strings.HasPrefix(p.Args[end], "-") {
			end++
		}
		patterns, p.Args = append(patterns, p.Args[i+1:end]...), slices.Concat(p.Args[:i], p.Args[end:])
	}
	o := p.Options("r|recurse-paths q|quiet j|junk-paths D X @ 0 1 2 3 4 5 6 7 8 9 x|exclude=")
	archive, names := o.Operands(1, -1)[0], o.Args[1:]
	if archive == "-" || slices.Contains(names, "-") {
		p.Unsupported("- for a file")
	} else if !strings.Contains(path.Base(archive), ".") {
		archive += ".zip"
	}
	if o.Has("@") {
		names = slices.AppendSeq(names, proc.Lines(strings.NewReader(p.ReadFile("-", 1))))
	}
	for i, pattern := range patterns {
		patterns[i] = strings.TrimPrefix(pattern, "./")
	}
	order, entries := zipEntries(p, o, archive, names, anyGlob(p, append(patterns, o.All("x")...)))
	if len(order) == 0 {
		p.Fatalf(12, "Nothing to do! (%s)", archive)
	}
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	add := func(verb, name string) error {
		e := entries[name]
		delete(entries, name)
		return addToZip(p, o, w, verb, name, e)
	}
	var err error
	for _, member := range membersOf(p, archive) {
		if _, replaced := entries[member.Name]; replaced {
			err = cmp.Or(err, add("updating", member.Name))
		} else {
			err = cmp.Or(err, w.Copy(member))
		}
	}
	for _, name := range order {
		if _, isNew := entries[name]; isNew {
			err = cmp.Or(err, add("adding", name))
		}
	}
	err = cmp.Or(err, w.Close())
	if err == nil {
		err = p.Replace(archive, packed.Bytes())
	}
	if err != nil {
		p.Fatalf(15, "%s: %s", archive, proc.Reason(err))
	}
}

// zipEntries finds the files to add, by their names in the archive.
func zipEntries(p *proc.Proc, o *proc.Options, archive string, names []string, excluded func(string) bool) (order []string, entries map[string]proc.Entry) {
	entries = map[string]proc.Entry{}
	for _, name := range names {
		err := p.Walk(name, func(e proc.Entry) bool {
			member := strings.TrimLeft(path.Clean(e.Path), "/") + pick(e.Info.IsDir(), "/", "")
			if member == "./" || excluded(member) || p.Abs(e.Path) == p.Abs(archive) || e.Info.IsDir() && o.Has("j", "D") {
				return o.Has("r")
			} else if o.Has("j") {
				member = path.Base(member)
			}
			if earlier, repeated := entries[member]; !repeated {
				order, entries[member] = append(order, member), e
			} else if p.Abs(earlier.Path) != p.Abs(e.Path) {
				p.Fatalf(16, "cannot repeat names in zip file: %s and %s", earlier.Path, e.Path)
			}
			return o.Has("r")
		}, nil)
		if err != nil {
			p.Printf("\tzip warning: name not matched: %s\n", name)
		}
	}
	return order, entries
}

func membersOf(p *proc.Proc, archive string) []*zip.File {
	if _, err := p.Stat(archive); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	data := strings.NewReader(p.ReadFile(archive, 15))
	z, err := zip.NewReader(data, data.Size())
	if err != nil {
		p.Fatalf(3, "%s: %v", archive, err)
	}
	return z.File
}

// addToZip stores a file as it is, unless it is smaller deflated.
func addToZip(p *proc.Proc, o *proc.Options, w *zip.Writer, verb, name string, e proc.Entry) error {
	var content []byte
	if !e.Info.IsDir() {
		content = []byte(p.ReadFile(p.Abs(e.Path), 18))
	}
	size, t := len(content), e.Info.ModTime().In(p.Zone())
	header := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE(content), UncompressedSize64: uint64(size), ReaderVersion: 20}
	header.SetMode(e.Info.Mode().Type() | packedPerm(p, e))
	// CreateRaw takes the time only in its old form, which has no zone.
	header.SetModTime(time.Date(max(1980, t.Year()), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.UTC)) //nolint:staticcheck // as above
	if utf8.RuneCountInString(name) < len(name) {
		header.Flags |= 1 << 11 // The name is UTF-8.
	}
	if size > 0 && !o.Has("0") {
		var deflated bytes.Buffer
		packer, _ := flate.NewWriter(&deflated, atoi(cmp.Or(o.Last(strings.Split("123456789", "")...), "6"))) // The level is valid.
		copyAll(p.Checked(packer), bytes.NewReader(content))
		packer.Close()
		if deflated.Len() < size {
			header.Method, content = zip.Deflate, deflated.Bytes()
		}
	}
	header.CompressedSize64 = uint64(len(content))
	if !o.Has("q") {
		p.Printf("%8s: %s (%s %d%%)\n", verb, name, pick(header.Method == zip.Store, "stored", "deflated"), (200*(size-len(content))/max(1, size)+1)/2)
	}
	member, err := w.CreateRaw(header)
	if err == nil && size > 0 {
		_, err = member.Write(content)
	}
	return err
}

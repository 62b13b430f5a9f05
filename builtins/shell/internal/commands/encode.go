package commands

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func base64Command(p *proc.Proc) {
	o := p.Options("d|decode w|wrap=")
	o.Operands(0, 1)
	text := p.ReadFile(o.Files()[0], 1)
	if o.Has("d") {
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil { // What lacks its padding, as a token's parts do, is still given whole.
			data, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\n"))
		}
		_, _ = p.Out().Write(data)
		if err != nil {
			p.Fatalf(1, "invalid input")
		}
		return
	}
	width := o.Count("w", 76)
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(text)), cmp.Or(width, math.MaxInt32)) {
		p.Print(string(line), pick(width > 0, "\n", ""))
	}
}

func checksum(newHash func() hash.Hash) proc.Command {
	sum := func(r io.Reader) string {
		h := newHash()
		copyAll(h, r)
		return fmt.Sprintf("%x", h.Sum(nil))
	}
	return func(p *proc.Proc) {
		o := p.Options("c|check")
		for name, r := range p.Each(o.Files()) {
			if !o.Has("c") {
				p.Print(sum(r), "  ", name, "\n")
				continue
			}
			wrong := 0
			for line := range proc.Lines(r) {
				want, listed, _ := strings.Cut(line, " ")
				for listed, content := range p.Each([]string{strings.TrimLeft(listed, " *")}) {
					same := strings.EqualFold(sum(content), want)
					wrong += pick(same, 0, 1)
					p.Print(listed, pick(same, ": OK\n", ": FAILED\n"))
				}
			}
			if wrong > 0 {
				p.Failf(1, "WARNING: %d computed checksum%s did NOT match", wrong, pick(wrong == 1, "", "s"))
			}
		}
	}
}

func gzipCommand(p *proc.Proc) {
	p.Name = "gzip"
	o := p.Options("d|decompress c|stdout k|keep f|force t|test n|no-name q|quiet 1|fast 2 3 4 5 6 7 8 9|best")
	unpack, level := o.Has("d", "t"), atoi(cmp.Or(o.Last(strings.Split("123456789", "")...), "6"))
	for name, r := range p.Each(o.Files()) {
		convert := func(w io.Writer) error {
			if !unpack {
				packer, _ := gzip.NewWriterLevel(w, level) // a valid level
				copyAll(packer, r)
				return packer.Close()
			}
			unpacker, err := gzip.NewReader(r)
			if err == nil {
				_, err = io.Copy(w, unpacker)
			}
			return err
		}
		var err error
		if o.Has("t") {
			err = convert(io.Discard)
		} else if o.Has("c") || name == "-" {
			err = convert(p.Checked(p.Stdout))
		} else {
			err = convertFile(p, o, name, convert)
		}
		if err != nil {
			p.Failf(1, "%s: %s", pick(name == "-", "stdin", name), pick(errors.Is(err, gzip.ErrHeader), "not in gzip format", proc.Reason(err)))
		}
	}
}

// convertFile puts a packed file in the place of a plain one, or the other way.
func convertFile(p *proc.Proc, o *proc.Options, name string, convert func(io.Writer) error) error {
	target := name + ".gz"
	if o.Has("d") {
		target = strings.TrimSuffix(strings.Replace(name, ".tgz", ".tar.gz", 1), ".gz")
		if target == name {
			p.Failf(2, "%s: unknown suffix -- ignored", name)
			return nil
		}
	}
	if _, err := p.Lstat(target); err == nil && !o.Has("f") {
		p.Failf(2, "%s already exists;\tnot overwritten", target)
		return nil
	}
	file, err := p.Create(target, false)
	if err != nil {
		return err
	}
	spare := target // until it is whole
	defer func() {
		file.Close()
		if spare != "" {
			_ = p.Change(spare, os.Remove)
		}
	}()
	err = convert(p.Checked(file))
	if err == nil {
		spare = pick(o.Has("k"), "", name)
	}
	return err
}

// unpacking reads gzip data, and exits if that is damaged.
func unpacking(p *proc.Proc, name string, packed io.Reader) io.Reader {
	unpacker, err := gzip.NewReader(packed)
	return readerFunc(func(data []byte) (n int, _ error) {
		p.Check()
		if err == nil {
			n, err = unpacker.Read(data)
		}
		if n == 0 && err != nil && !errors.Is(err, io.EOF) {
			p.Fatalf(2, "%s: %v", name, err)
		}
		return n, pick(n == 0, err, nil)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(data []byte) (int, error) { return f(data) }

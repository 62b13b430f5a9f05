package commands

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// byteClasses are in the form of a set for tr.
var byteClasses = map[string]string{
	"alpha": "A-Za-z", "alnum": "0-9A-Za-z", "upper": "A-Z", "lower": "a-z", "digit": "0-9", "xdigit": "0-9A-Fa-f",
	"space": "\t-\r ", "blank": "\t ", "cntrl": "\x00-\x1f\x7f", "punct": "!-/:-@[-`{-~", "print": " -~", "graph": "!-~",
}

var (
	byteClass  = regexp.MustCompile(`^\[:(\w+):\]`)
	byteRepeat = regexp.MustCompile(`^\[(=.=|\\?.\*\d*)\]`)
)

func byteSet(p *proc.Proc, set string) (members []byte) {
	next := func() byte {
		b := set[0]
		set = set[1:]
		if b == '\\' && set != "" {
			value, rest := set[:1], set[1:] // Any other character stands for itself.
			if strings.Contains("abfnrtv01234567", value) {
				value, rest = cformat.Escape(set)
			}
			b, set = value[0], rest
		}
		return b
	}
	for set != "" {
		if m := byteClass.FindStringSubmatch(set); m != nil {
			if byteClasses[m[1]] == "" {
				p.Fatalf(1, "invalid character class '%s'", m[1])
			}
			members, set = append(members, byteSet(p, byteClasses[m[1]])...), set[len(m[0]):]
			continue
		} else if form := byteRepeat.FindString(set); form != "" {
			p.Unsupported("the form %s", form)
		}
		low := next()
		high := low
		if len(set) > 1 && set[0] == '-' {
			set = set[1:]
			high = next()
			if high < low {
				p.Fatalf(1, "range-endpoints of '%c-%c' are in reverse collating sequence order", low, high)
			}
		}
		for b := int(low); b <= int(high); b++ {
			members = append(members, byte(b))
		}
	}
	return members
}

// tr works on bytes, as GNU's does.
func tr(p *proc.Proc) {
	o := p.Options("+d|delete s|squeeze-repeats c|C|complement")
	sets := o.Operands(pick(o.Has("d") == o.Has("s"), 2, 1), pick(o.Has("d") && !o.Has("s"), 1, 2))
	from, to := byteSet(p, sets[0]), byteSet(p, sets[len(sets)-1])
	var mapped [256]byte
	var others []byte
	for b := range mapped {
		mapped[b] = byte(b)
		if bytes.IndexByte(from, byte(b)) < 0 {
			others = append(others, byte(b))
		}
	}
	from = pick(o.Has("c"), others, from)
	if len(sets) == 1 {
		to = from
	}
	var deleted, squeezed [256]bool
	for i, b := range from {
		deleted[b] = o.Has("d")
		if !deleted[b] && len(to) == 0 {
			p.Fatalf(1, "when not truncating set1, string2 must be non-empty")
		} else if !deleted[b] {
			mapped[b] = to[min(i, len(to)-1)]
		}
	}
	for _, b := range to {
		squeezed[b] = o.Has("s")
	}
	for _, r := range p.Each([]string{"-"}) {
		for buffer, last := make([]byte, 16<<10), -1; ; {
			n, err := r.Read(buffer)
			kept := buffer[:0]
			for _, b := range buffer[:n] {
				if out := mapped[b]; !deleted[b] && (!squeezed[out] || int(out) != last) {
					kept, last = append(kept, out), int(out)
				}
			}
			_, _ = p.Out().Write(kept)
			if err != nil {
				return
			}
		}
	}
}

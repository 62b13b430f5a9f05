package commands

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

var contextCount = regexp.MustCompile(`^-\d+$`)

// searcher is a run of grep.
type searcher struct {
	*proc.Proc
	o              *proc.Options
	re             *posixre.Regexp // nil if there is no pattern at all
	named, unpacks bool
	found, shown   bool
	reader         *bufio.Reader // for one file after another

	// The options that every file needs.
	before, after, most                                 int
	invert, grouped, numbered, only, asText, summarises bool
	end                                                 string // of a line
}

func newSearcher(p *proc.Proc, o *proc.Options) *searcher {
	s := &searcher{
		Proc: p, o: o, re: grepPattern(p, o), reader: proc.Buffered(nil), unpacks: path.Base(p.Name) == "zgrep",
		before: o.Count("B", o.Count("C", 0)), after: o.Count("A", o.Count("C", 0)), most: o.Count("m", math.MaxInt),
		invert: o.Has("v"), grouped: o.Has("A", "B", "C") && !o.Has("no-group-separator"), numbered: o.Has("n"), only: o.Has("o"),
		asText: o.Has("a", "z"), summarises: o.Has("q", "l", "L", "c"), end: pick(o.Has("z"), "\x00", "\n"),
	}
	s.named = o.Last("H", "h") == "H" || !o.Has("h") && (len(o.Args) > 1 || o.Has("r") && (len(o.Args) == 0 || p.IsDir(o.Args[0])))
	if o.Has("q", "l", "L") {
		s.most = min(s.most, 1)
	}
	return s
}

func grep(p *proc.Proc) {
	if len(p.Args) > 0 && contextCount.MatchString(p.Args[0]) {
		p.Args = slices.Concat([]string{"-C", p.Args[0][1:]}, p.Args[1:])
	}
	o := p.Options("E|extended-regexp F|fixed-strings G|basic-regexp P|perl-regexp e|regexp= f|file= i|ignore-case v|invert-match " +
		"w|word-regexp x|line-regexp c|count l|files-with-matches L|files-without-match m|max-count= o|only-matching q|quiet|silent " +
		"s|no-messages n|line-number H|with-filename h|no-filename r|R|recursive A|after-context= B|before-context= C|context= " +
		"a|text I z|null-data Z|null include= exclude= exclude-dir= color|colour? line-buffered no-group-separator")
	if o.Get("color", "") == "always" {
		p.Unsupported("--color=always")
	}
	s := newSearcher(p, o)
	included, excluded, excludedDir := anyGlob(p, o.All("include")), anyGlob(p, o.All("exclude")), anyGlob(p, o.All("exclude-dir"))
	filtered := o.Has("include", "exclude")
	search := func(name string, open opener) {
		if !filtered || (included(path.Base(name)) || !o.Has("include")) && !excluded(path.Base(name)) {
			s.file(name, name, open)
		}
	}
	for _, name := range pick(o.Has("r") && len(o.Args) == 0, []string{"."}, o.Files()) {
		switch {
		case name == "-":
			s.file(name, "(standard input)", p.Open)
		case !o.Has("r") || !p.IsDir(name):
			search(name, p.Open)
		default:
			p.RegularFiles(name, func(folder string) bool { return !excludedDir(folder) }, func(file string) {
				search(pick(len(o.Args) == 0, strings.TrimPrefix(file, "./"), file), p.OpenRegular)
			})
		}
	}
	p.Status = cmp.Or(p.Status, pick(s.found, 0, 1))
}

// grepPattern takes the pattern off the operands, unless options give some.
func grepPattern(p *proc.Proc, o *proc.Options) *posixre.Regexp {
	given := o.All("e")
	if !o.Has("e", "f") {
		if len(o.Args) == 0 {
			p.Fatalf(2, "usage: grep [OPTION]... PATTERNS [FILE]...")
		}
		given, o.Args = o.Args[:1], o.Args[1:]
	}
	var patterns []string
	for _, text := range given {
		patterns = append(patterns, strings.Split(text, "\n")...)
	}
	for _, name := range o.All("f") {
		patterns = slices.AppendSeq(patterns, proc.Lines(strings.NewReader(p.ReadFile(name, 2))))
	}
	if len(patterns) == 0 {
		return nil
	}
	dialect := map[string]posixre.Syntax{"E": posixre.Extended, "F": posixre.Fixed, "P": posixre.Perl}[o.Last("E", "F", "G", "P")]
	re, err := posixre.Compile(posixre.Options{Syntax: dialect, IgnoreCase: o.Has("i"), Word: o.Has("w"), Line: o.Has("x"), NoControls: true, Bytes: p.InBytes()}, patterns...)
	if err != nil {
		p.Fatalf(2, "%v", err)
	}
	return re
}

type opener = func(name string) (io.ReadCloser, error)

func (s *searcher) file(operand, name string, open opener) {
	file, err := open(operand)
	if err != nil {
		s.Status = 2
		if !s.o.Has("s") {
			s.Failf(2, "%s: %s", name, proc.Reason(err))
		}
		return
	}
	defer file.Close()
	r := s.reader
	r.Reset(file)
	if s.unpacks {
		if magic, _ := r.Peek(2); string(magic) == "\x1f\x8b" {
			r = proc.Buffered(unpacking(s.Proc, name, r))
		}
	}
	_, _ = r.Peek(1) // which fills the buffer
	start, _ := r.Peek(r.Buffered())
	binary := !s.asText && proc.HasNul(start)
	if bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")) {
		s.notUTF8(name, "UTF-16")
	}
	matches := 0
	if !binary || !s.o.Has("I") {
		matches = s.lines(name, r, binary)
		if s.o.Has("m") {
			proc.Unread(file, r.Buffered())
		}
	}
	s.found = s.found || matches > 0
	if s.summarises {
		s.summarise(name, matches)
	} else if binary && matches > 0 {
		s.Failf(s.Status, "%s: binary file matches", name)
	}
}

func (s *searcher) summarise(name string, matches int) {
	switch {
	case s.o.Has("q"):
		if matches > 0 {
			s.Exit(0)
		}
	case s.o.Has("l", "L"):
		if s.o.Has("l") == (matches > 0) {
			s.Print(name, pick(s.o.Has("Z"), "\x00", "\n"))
		}
	default:
		s.Print(pick(s.named, name+":", ""), strconv.Itoa(matches), "\n")
	}
}

// notUTF8 says why a search may have missed something. It leaves the status as it is.
func (s *searcher) notUTF8(name, encoding string) {
	s.Failf(s.Status, "%s: its encoding is not UTF-8 and may be %s, so matches can be missed; convert it first with iconv -f %[2]s -t UTF-8", name, encoding)
}

// lines prints what is wanted of a file's lines, and gives how many were selected.
func (s *searcher) lines(name string, r io.Reader, binary bool) (matches int) {
	most, silent := s.most, binary || s.summarises
	if binary && !s.o.Has("c") {
		most = min(most, 1)
	}
	var earlier []string
	number, printed, owed := 0, -1, 0
	show := func(n int, mark, text string) {
		if s.grouped && s.shown && n > printed+1 {
			s.Print("--\n")
		}
		printed, s.shown = n, true
		if s.named {
			s.Print(name, pick(s.o.Has("Z"), "\x00", mark))
		}
		if s.numbered {
			s.Print(strconv.Itoa(n), mark)
		}
		s.Print(text, s.end)
	}
	// Binary data is in no encoding, and in the locale C a script has asked for bytes.
	vetted := binary
	uncounted := "" // Skipped lines are counted only if more follow.
	skip := func(lines string) bool {
		number, uncounted = number+strings.Count(uncounted, s.end), ""
		if s.invert || owed+s.before > 0 || s.re == nil || s.re.MayMatch(lines) || !vetted && !utf8.ValidString(lines) {
			return false
		}
		if s.numbered || s.grouped {
			uncounted = lines
		}
		return true
	}
	proc.Split{Delimiter: s.end[0], Skip: skip}.Each(r, func(line string) bool {
		number++
		if !vetted && !utf8.ValidString(line) {
			vetted = true
			if !s.InBytes() {
				s.notUTF8(name, likelyEncoding(line))
			}
		}
		selected := matches < most && (s.re != nil && s.re.Match(line)) != s.invert
		if selected {
			matches++
		}
		switch {
		case silent, s.only && (!selected || s.invert):
		case s.only:
			for _, m := range s.re.FindAll(line, -1) {
				if m[0] < m[1] {
					show(number, ":", line[m[0]:m[1]])
				}
			}
		case selected:
			for i, text := range earlier {
				show(number-len(earlier)+i, "-", text)
			}
			show(number, ":", line)
			earlier, owed = nil, s.after
		case owed > 0:
			show(number, "-", line)
			owed--
		case s.before > 0:
			earlier = append(earlier[max(0, len(earlier)+1-s.before):], line)
		}
		return matches < most || owed > 0
	})
	return matches
}

package commands

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/itchyny/timefmt-go"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

type predicate func(proc.Entry) bool

// finder parses find's expression, and holds the state of its walk.
type finder struct {
	*proc.Proc
	rest                     []string
	root                     string
	minDepth, maxDepth       int
	acts, depthFirst, pruned bool
	atEnd                    []func()
	dialect                  posixre.Syntax
}

func find(p *proc.Proc) {
	if len(p.Args) > 0 && (p.Args[0] == "-L" || p.Args[0] == "-P") { // There are no links to follow.
		p.Args = p.Args[1:]
	}
	n := slices.IndexFunc(append(slices.Clone(p.Args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "!" || arg == "(" })
	f := &finder{Proc: p, rest: p.Args[n:], maxDepth: math.MaxInt, dialect: posixre.Emacs}
	matches := f.or()
	if len(f.rest) > 0 {
		p.Fatalf(1, "unexpected '%s'", f.rest[0])
	}
	defer func() {
		for _, finish := range f.atEnd {
			finish()
		}
	}()
	visit := func(e proc.Entry, now bool) {
		if now && e.Depth >= f.minDepth && matches(e) && !f.acts {
			p.Print(e.Path, "\n")
		}
	}
	for _, f.root = range pick(n == 0, []string{"."}, p.Args[:n]) {
		err := p.Walk(f.root, func(e proc.Entry) bool {
			f.pruned = false
			visit(e, !f.depthFirst)
			return e.Depth < f.maxDepth && !f.pruned
		}, func(e proc.Entry) { visit(e, f.depthFirst) })
		if err != nil {
			p.Failf(1, "‘%s’: %s", f.root, proc.Reason(err))
		}
	}
}

func (f *finder) accept(words ...string) bool {
	found := len(f.rest) > 0 && slices.Contains(words, f.rest[0])
	if found {
		f.rest = f.rest[1:]
	}
	return found
}

func (f *finder) next(after string) (word string) {
	if len(f.rest) == 0 {
		f.Fatalf(1, "missing argument to `%s'", after)
	}
	word, f.rest = f.rest[0], f.rest[1:]
	return word
}

func (f *finder) or() predicate {
	var all []predicate
	for len(f.rest) > 0 && !slices.Contains([]string{"-o", "-or", ")"}, f.rest[0]) {
		f.accept("-a", "-and")
		all = append(all, f.term())
	}
	otherwise := func(proc.Entry) bool { return false }
	if f.accept("-o", "-or") {
		otherwise = f.or()
	}
	return func(e proc.Entry) bool {
		return !slices.ContainsFunc(all, func(test predicate) bool { return !test(e) }) || otherwise(e)
	}
}

func (f *finder) term() predicate {
	switch word := f.next("!"); word {
	case "!", "-not":
		test := f.term()
		return func(e proc.Entry) bool { return !test(e) }
	case "(":
		test := f.or()
		if !f.accept(")") {
			f.Fatalf(1, "invalid expression: a ')' is missing")
		}
		return test
	case "-maxdepth":
		f.maxDepth = f.number(word, f.next(word))
	case "-mindepth":
		f.minDepth = f.number(word, f.next(word))
	case "-depth":
		f.depthFirst = true
	case "-true", "-xdev":
	case "-prune":
		return always(func(proc.Entry) { f.pruned = true })
	case "-quit":
		return always(func(proc.Entry) { f.Exit(f.Status) })
	case "-print", "-print0", "-printf", "-delete", "-exec":
		f.acts = true
		return f.action(word)
	default:
		return f.test(word)
	}
	return always(func(proc.Entry) {})
}

func always(do func(proc.Entry)) predicate {
	return func(e proc.Entry) bool {
		do(e)
		return true
	}
}

func (f *finder) action(word string) predicate {
	switch word {
	case "-exec":
		return f.exec()
	case "-printf":
		format := cformat.Unescape(f.next(word))
		return always(func(e proc.Entry) {
			f.Print(expandFormat(format, func(verb byte, after string) (string, string) { return f.field(e, verb, after) }))
		})
	case "-delete":
		f.depthFirst = true
		return func(e proc.Entry) bool {
			if e.Path == "." {
				return true
			}
			err := f.Remove(e.Path, e.Info.IsDir())
			if err != nil {
				f.Failf(1, "cannot delete ‘%s’: %s", e.Path, proc.Reason(err))
			}
			return err == nil
		}
	}
	return always(func(e proc.Entry) { f.Print(e.Path, pick(word == "-print0", "\x00", "\n")) })
}

func (f *finder) field(e proc.Entry, verb byte, after string) (text, rest string) {
	if t := e.Info.ModTime().In(f.Zone()); verb == 'T' && after != "" {
		format := cmp.Or(map[byte]string{'@': "%s", '+': "%F+%T"}[after[0]], "%"+after[:1])
		return timefmt.Format(t, format) + pick(strings.Contains("@+ST", after[:1]), fmt.Sprintf(".%09d0", t.Nanosecond()), ""), after[1:]
	}
	text, known := map[byte]string{
		'p': e.Path, 'f': path.Base(e.Path), 'P': strings.TrimPrefix(e.Path[len(f.root):], "/"),
		's': fmt.Sprint(e.Info.Size()), 'k': fmt.Sprint(diskUsage(e.Info) >> 10), 'd': fmt.Sprint(e.Depth), 'y': typeLetter(e.Info),
		'h': dirOf(e.Path), 'm': fmt.Sprintf("%o", f.Perm(e.Path, e.Info)), 'M': modeText(e.Info, f.Perm(e.Path, e.Info)),
	}[verb]
	if !known {
		f.Unsupported("the directive %%%c", verb)
	}
	return text, after
}

func (f *finder) exec() predicate {
	argv := []string{f.next("-exec")}
	for !f.accept(";") {
		if argv[len(argv)-1] == "{}" && f.accept("+") {
			argv = argv[:len(argv)-1]
			own := len(argv)
			f.atEnd = append(f.atEnd, func() {
				if len(argv) > own && own > 0 && f.Child(argv...).Start() != 0 {
					f.Status = 1
				}
			})
			return always(func(e proc.Entry) { argv = append(argv, e.Path) })
		}
		argv = append(argv, f.next("-exec"))
	}
	return func(e proc.Entry) bool { return f.Child(substituted(argv, "{}", e.Path)...).Start() == 0 }
}

func substituted(argv []string, mark, value string) (filled []string) {
	for _, arg := range argv {
		filled = append(filled, strings.ReplaceAll(arg, mark, value))
	}
	return filled
}

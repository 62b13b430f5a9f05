package commands

import (
	"cmp"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/posixre"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func (f *finder) number(option, text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		f.Fatalf(1, "invalid argument `%s' to `%s'", text, option)
	}
	return n
}

// amount reads N, +N for more or -N for less.
func (f *finder) amount(option, text string) func(int64) bool {
	digits := strings.TrimLeft(text, "+-")
	n, want := f.number(option, digits), map[string]int{"+": 1, "-": -1}[text[:len(text)-len(digits)]]
	return func(have int64) bool { return cmp.Compare(have, int64(n)) == want }
}

func typeLetter(info fs.FileInfo) string { return strings.Replace(modeText(info, 0)[:1], "-", "f", 1) }

// permission reads the argument of -perm: exactly these bits, all of them after -, or any after /.
func (f *finder) permission(text string) predicate {
	bits := changeMode(f.Proc, strings.TrimLeft(text, "-/"), 0, false)
	return func(e proc.Entry) bool {
		switch perm := f.Perm(e.Path, e.Info); text[0] {
		case '-':
			return perm&bits == bits
		case '/':
			return perm&bits != 0 || bits == 0
		default:
			return perm == bits
		}
	}
}

func (f *finder) test(word string) predicate {
	switch word {
	case "-name", "-iname":
		matches := globber(f.Proc, f.next(word), word == "-iname")
		return func(e proc.Entry) bool { return matches(path.Base(e.Path)) }
	case "-path", "-ipath", "-wholename":
		matches := globber(f.Proc, f.next(word), word == "-ipath")
		return func(e proc.Entry) bool { return matches(e.Path) }
	case "-regex", "-iregex":
		re, err := posixre.Compile(posixre.Options{Syntax: f.dialect, IgnoreCase: word == "-iregex", Line: true}, f.next(word))
		if err != nil {
			f.Fatalf(1, "%s: %v", word, err)
		}
		return func(e proc.Entry) bool { return re.Match(e.Path) }
	case "-regextype":
		name := f.next(word)
		dialect, known := map[string]posixre.Syntax{"posix-extended": posixre.Extended, "egrep": posixre.Extended, "posix-egrep": posixre.Extended, "posix-basic": posixre.Basic, "sed": posixre.Basic}[name]
		f.dialect = dialect
		if !known {
			f.Unsupported("-regextype %s", name)
		}
		return always(func(proc.Entry) {})
	case "-perm":
		return f.permission(f.next(word))
	case "-executable", "-readable", "-writable":
		return f.permission("-u+" + map[string]string{"-executable": "x", "-readable": "r", "-writable": "w"}[word])
	case "-type":
		letters := strings.Split(f.next(word), ",")
		return func(e proc.Entry) bool { return slices.Contains(letters, typeLetter(e.Info)) }
	case "-empty":
		return func(e proc.Entry) bool {
			if !e.Info.IsDir() {
				return e.Info.Size() == 0
			}
			children, err := f.ReadDir(e.Path)
			return err == nil && len(children) == 0
		}
	case "-size":
		text := f.next(word)
		digits := strings.TrimRight(text, "bckMG")
		unit, fits := cmp.Or(map[string]int64{"c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[text[len(digits):]], 512), f.amount(word, digits)
		return func(e proc.Entry) bool { return fits((e.Info.Size() + unit - 1) / unit) }
	case "-mtime":
		fits := f.amount(word, f.next(word))
		return func(e proc.Entry) bool { return fits(int64(time.Since(e.Info.ModTime()).Hours() / 24)) }
	case "-mmin":
		text := f.next(word)
		fits, round := f.amount(word, text), pick(strings.HasPrefix(text, "-"), math.Floor, math.Ceil)
		return func(e proc.Entry) bool { return fits(int64(round(time.Since(e.Info.ModTime()).Minutes()))) }
	case "-newer", "-newermt":
		var since time.Time
		if arg := f.next(word); word == "-newer" {
			since = modified(f.Proc, arg)
		} else {
			since = parseDate(f.Proc, arg, f.Zone())
		}
		return func(e proc.Entry) bool { return e.Info.ModTime().After(since) }
	}
	if !strings.HasPrefix(word, "-") {
		f.Fatalf(1, "paths must precede expression: `%s'", word)
	}
	f.Fatalf(2, "%s is not supported in this sandbox, where find takes -name -iname -path -ipath -regex -iregex -type -size -empty -mtime -mmin "+
		"-regextype -perm -executable -newer -newermt -maxdepth -mindepth -depth -prune -print -print0 -printf -delete -exec -quit ! -a -o ( )", word)
	return nil
}

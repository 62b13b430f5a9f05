package commands

import (
	"cmp"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/itchyny/timefmt-go"
	"mvdan.cc/sh/v3/syntax"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

func echo(p *proc.Proc) {
	args, newline, escapes := p.Args, true, false
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
		for _, letter := range args[0][1:] {
			newline, escapes = newline && letter != 'n', letter == 'e' || escapes && letter != 'E'
		}
	}
	text := strings.Join(args, " ")
	if escapes {
		var stopped bool
		text, stopped = echoEscapes(text, false)
		newline = newline && !stopped
	}
	// It is often in a loop, where a buffer would be all of its cost.
	_, _ = io.WriteString(p.Checked(p.Stdout), text+pick(newline, "\n", ""))
}

// echoEscapes differ from printf's in that \c ends the output, and an octal number follows
// a zero, unless anyOctal is set, as it is for %b.
func echoEscapes(text string, anyOctal bool) (_ string, stopped bool) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found || strings.HasPrefix(after, "c") {
			return out.String(), found
		}
		if len(after) > 1 && after[0] == '0' && '0' <= after[1] && after[1] <= '7' {
			after = after[1:]
		} else if !anyOctal && after != "" && '1' <= after[0] && after[0] <= '7' {
			out.WriteByte('\\')
			text = after
			continue
		}
		before, text = cformat.Escape(after)
		out.WriteString(before)
	}
}

func printf(p *proc.Proc) {
	args := p.Args
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	} else if len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		p.Fatalf(2, "%.2s: invalid option; put -- before a format that starts with a dash", args[0])
	}
	if len(args) == 0 {
		p.Fatalf(2, "usage: printf [-v var] format [arguments]")
	}
	f := &formatter{p, args[1:]}
	for {
		before := len(f.args)
		f.print(args[0])
		if len(f.args) == 0 || len(f.args) == before {
			return
		}
	}
}

type formatter struct {
	*proc.Proc
	args []string
}

func (f *formatter) next() (arg string) {
	if len(f.args) > 0 {
		arg, f.args = f.args[0], f.args[1:]
	}
	return arg
}

func (f *formatter) integer() int64 {
	arg := strings.TrimLeft(f.next(), " ")
	if strings.HasPrefix(arg, "'") || strings.HasPrefix(arg, `"`) {
		return int64([]rune(arg + "\x00")[1])
	}
	n, err := strconv.ParseInt(cmp.Or(arg, "0"), 0, 64)
	if err != nil {
		f.Failf(1, "%s: invalid number", arg)
		prefix, _ := cformat.Number(arg)
		return int64(prefix)
	}
	return n
}

func (f *formatter) print(format string) {
	for {
		i := strings.IndexAny(format, `%\`)
		if i < 0 {
			f.Print(format)
			return
		}
		f.Print(format[:i])
		switch rest := format[i+1:]; {
		case format[i] == '%':
			var d cformat.Directive
			d, format = cformat.Cut(rest, func() int { return int(f.integer()) })
			if layout, after, ok := strings.Cut(format, ")T"); ok && d.Verb == '(' {
				f.Print(d.Pad(f.time(layout), 0))
				format = after
			} else {
				f.convert(d)
			}
		case rest != "" && strings.Contains(`"'?`, rest[:1]):
			f.Print(rest[:1])
			format = rest[1:]
		default:
			rest, format = cformat.Escape(rest)
			f.Print(rest)
		}
	}
}

// time is for %(layout)T, whose argument is seconds, or -1 or nothing for now.
func (f *formatter) time(layout string) string {
	t := time.Now()
	if given, seconds := len(f.args) > 0, f.integer(); given && seconds != -1 && seconds != -2 {
		t = time.Unix(seconds, 0)
	}
	return timefmt.Format(t.In(f.Zone()), cmp.Or(layout, "%T"))
}

func (f *formatter) convert(d cformat.Directive) {
	text := func(s string) { // bash counts bytes
		if d.Precision >= 0 {
			s = s[:min(len(s), d.Precision)]
		}
		f.Print(d.Pad(s, len(s)-utf8.RuneCountInString(s)))
	}
	switch {
	case d.Verb == '%':
		f.Print("%")
	case d.Verb == 's':
		text(f.next())
	case d.Verb == 'c':
		d.Precision = 1
		text(f.next())
	case d.Verb == 'b':
		s, stopped := echoEscapes(f.next(), true)
		text(s)
		if stopped {
			f.Exit(f.Status)
		}
	case d.Verb == 'q':
		text(shellQuoted(f.next()))
	case d.IsInt():
		f.Print(d.Int(f.integer()))
	case d.IsFloat():
		arg := f.next()
		n, rest := cformat.Number(arg)
		if rest != "" {
			f.Failf(1, "%s: invalid number", arg)
		}
		f.Print(d.LongFloat(n, strings.TrimSpace(arg[:len(arg)-len(rest)])))
	default:
		f.Unsupported("the directive %%%s", strings.Trim(string(d.Verb), "\x00"))
	}
}

var shellSpecial = regexp.MustCompile("^[#~]|[][ !\"$&'()*,;<>?\\\\^`{|}]")

// shellQuoted uses backslashes where they will do, as bash does.
func shellQuoted(text string) string {
	if text != "" && !strings.ContainsFunc(text, unicode.IsControl) {
		return shellSpecial.ReplaceAllString(text, `\$0`)
	}
	quoted, _ := syntax.Quote(text, syntax.LangBash) // It fails only on NUL, which no argument has.
	return quoted
}

package shell

import (
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

// read adds -d and -n to the interpreter's. There is no terminal, so -p and -s do nothing.
func read(p *proc.Proc, env expand.Environ) []string {
	o := p.Options("+r s p= a= d= n=")
	line, complete := readUntil(p, (o.Get("d", "\n") + "\x00")[0], o.Count("n", -1), o.Has("r"))
	if !complete {
		p.Status = 1
	}
	var script strings.Builder
	separators := " \t\n"
	if v := env.Get("IFS"); v.IsSet() {
		separators = v.String()
	}
	switch {
	case o.Has("a"):
		script.WriteString(variable(p, o.Get("a", "")) + "=(")
		for _, field := range splitFields(line, separators, -1, o.Has("r")) {
			script.WriteString(" " + quote(field))
		}
		script.WriteString(")")
	case len(o.Args) == 0:
		script.WriteString("REPLY=" + quote(strings.Join(splitFields(line, "", 1, o.Has("r")), "")))
	default:
		fields := append(splitFields(line, separators, len(o.Args), o.Has("r")), make([]string, len(o.Args))...)
		for i, name := range o.Args {
			script.WriteString(variable(p, name) + "=" + quote(fields[i]) + " ")
		}
	}
	return []string{"eval", script.String()}
}

// splitFields gives at most n fields, of which the last has the rest of the line.
// Unlike expand.ReadFields, it keeps the empty field between two commas.
func splitFields(line, separators string, n int, raw bool) (fields []string) {
	blanks := strings.Map(func(r rune) rune {
		if r == ' ' || r == '\t' || r == '\n' {
			return r
		}
		return -1
	}, separators)
	for line = strings.Trim(line, blanks); line != ""; {
		field, rest := cutField(line, separators, blanks, raw)
		if len(fields) == n-1 && rest != "" {
			field, rest = cutField(line, "", "", raw)
		}
		fields, line = append(fields, field), rest
	}
	return fields
}

func cutField(line, separators, blanks string, raw bool) (field, rest string) {
	var text strings.Builder
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' && !raw && i+1 < len(line) {
			i++
		} else if startsWithAny(line[i:], separators) != "" {
			rest = strings.TrimLeft(line[i:], blanks)
			return text.String(), strings.TrimLeft(rest[len(startsWithAny(rest, separators)):], blanks)
		}
		text.WriteByte(line[i])
	}
	return text.String(), ""
}

// startsWithAny gives the character of set that text starts with, or "".
func startsWithAny(text, set string) string {
	for _, r := range set {
		if char := string(r); strings.HasPrefix(text, char) {
			return char
		}
	}
	return ""
}

// readUntil takes one byte at a time, since the rest belongs to the next command.
func readUntil(p *proc.Proc, delimiter byte, most int, raw bool) (text string, complete bool) {
	var line []byte
	in, escaped := p.In(), false
	for b := make([]byte, 1); len(line) != most; {
		if _, err := io.ReadFull(in, b); err != nil {
			return string(line), false
		}
		p.Check()
		switch {
		case escaped && b[0] == '\n':
			line = line[:len(line)-1]
		case !escaped && b[0] == delimiter:
			return string(line), true
		default:
			line = append(line, b[0])
		}
		escaped = !raw && !escaped && b[0] == '\\'
	}
	return string(line), true
}

package posixre

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
)

// translator rewrites a POSIX pattern, with GNU's additions, in the syntax that both engines read.
type translator struct {
	rest       string
	syntax     Syntax
	out        []byte
	noControls bool
	bytes      bool
	backtracks bool

	atom     int  // where in out the last thing that can be repeated starts, or -1
	repeated bool // whether it has been
	groups   []int
}

// wideBlanks are the spaces outside ASCII at which a line may break.
const (
	wideBlanks = `\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{205f}\x{3000}`
	spaces     = `\t-\r \x{2028}\x{2029}` + wideBlanks
)

// letters include the digits of other scripts, as in the GNU C library.
var letters = func() string {
	members := `\p{L}\p{Nl}\p{Mc}`
	for _, digits := range unicode.Nd.R16[1:] {
		members += fmt.Sprintf(`\x{%x}-\x{%x}`, digits.Lo, digits.Hi)
	}
	return members
}()

// classes are as in a UTF-8 locale, where a letter need not be ASCII.
var classes = map[string]string{
	"alpha": letters, "alnum": letters + "0-9", "upper": `\p{Lu}`, "lower": `\p{Ll}`, "digit": `0-9`, "xdigit": `0-9A-Fa-f`,
	"space": spaces, "blank": `\t ` + wideBlanks, "cntrl": `\x00-\x1f\x7f`, "punct": `\p{P}\p{S}`,
	"print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`, "graph": `\p{L}\p{M}\p{N}\p{P}\p{S}`,
}

var onlyASCII = strings.NewReplacer(
	classes["print"], " -~", classes["graph"], "!-~", classes["punct"], "!-/:-@\\[-`{-~", letters, "A-Za-z", `\p{L}`, "A-Za-z", `\p{Lu}`, "A-Z", `\p{Ll}`, "a-z",
)

func (t *translator) narrowed(members string) string {
	if t.bytes {
		return onlyASCII.Replace(members)
	}
	return members
}

var escapes = map[string]string{
	"w": "[" + letters + "0-9_]", "W": "[^" + letters + "0-9_]", "s": "[" + spaces + "]", "S": "[^" + spaces + "]",
	"b": `\b`, "y": `\b`, "B": `\B`, "<": `\b(?=[\p{L}0-9_])`, ">": `\b(?<=[\p{L}0-9_])`, "`": `\A`, "'": `\z`,
	"n": `\n`, "t": `\t`, "r": `\r`, "f": `\f`, "v": `\v`,
}

var (
	bareClass     = regexp.MustCompile(`^\[:[a-z]+:$`)
	collating     = regexp.MustCompile(`^(=.=|\..\.)\]`)
	interval      = regexp.MustCompile(`^(\d*)(,\d*)?\\?\}`)
	numberedBytes = regexp.MustCompile(`^(\\x[0-9A-Fa-f]{1,2})+|^(\\[0-7]{1,3})+`)
)

func (t *translator) next() string {
	_, size := utf8.DecodeRuneInString(t.rest)
	char := t.rest[:size]
	t.rest = t.rest[size:]
	return char
}

func (t *translator) emitAtom(text string) {
	t.atom, t.repeated, t.out = len(t.out), false, append(t.out, text...)
}

func (t *translator) translate() error {
	for t.atom = -1; t.rest != ""; {
		char := t.next()
		escaped := char == `\`
		if escaped {
			char = t.next()
			if char == "" {
				return errors.New("trailing backslash")
			}
		}
		special := !escaped
		if t.syntax == Basic && strings.Contains("(){|+?", char) || t.syntax == Emacs && strings.Contains("(){|", char) {
			special = escaped
		}
		var err error
		if special {
			err = t.operator(char)
		} else if escaped {
			err = t.escape(char)
		} else {
			t.emitAtom(regexp.QuoteMeta(char))
		}
		if err != nil {
			return err
		}
	}
	if len(t.groups) > 0 {
		return errors.New(`unmatched ( or \(`)
	}
	return nil
}

func (t *translator) operator(char string) error {
	basic := t.syntax == Basic || t.syntax == Emacs
	switch {
	case char == "(":
		t.groups, t.atom, t.out = append(t.groups, len(t.out)), -1, append(t.out, '(')
	case char == ")" && len(t.groups) > 0:
		last := len(t.groups) - 1
		t.atom, t.repeated, t.groups, t.out = t.groups[last], false, t.groups[:last], append(t.out, ')')
	case char == ")" && basic:
		return errors.New(`unmatched ) or \)`)
	case char == "|", char == "^" && (!basic || t.atom < 0):
		t.atom, t.out = -1, append(t.out, char...)
	case char == "$" && (!basic || t.rest == "" || strings.HasPrefix(t.rest, `\)`) || strings.HasPrefix(t.rest, `\|`)), char == ".":
		t.emitAtom(char)
	case char == "[":
		return t.brackets()
	case strings.Contains("*+?", char) && t.atom >= 0:
		t.repeat(char)
	case char == "{" && t.atom >= 0 && interval.MatchString(t.rest):
		m := interval.FindStringSubmatch(t.rest)
		t.rest = t.rest[len(m[0]):]
		if m[1] == "" {
			m[1] = "0"
		}
		t.repeat("{" + m[1] + m[2] + "}")
	default:
		t.emitAtom(regexp.QuoteMeta(char))
	}
	return nil
}

// repeat groups what is repeated twice, or "*?" would turn lazy.
func (t *translator) repeat(operator string) {
	if t.repeated {
		t.out = fmt.Appendf(t.out[:t.atom:t.atom], "(?:%s)", t.out[t.atom:])
	}
	t.repeated, t.out = true, append(t.out, operator...)
}

func (t *translator) escape(char string) error {
	switch c := char[0]; {
	case t.noControls && strings.Contains("ntrfvx", char):
		return fmt.Errorf(`\%s is only the letter in this syntax: use grep -P, or bash's $'…'`, char)
	case c == 'b' && t.syntax == Awk:
		return errors.New(`\b is a backspace in awk: write \y for the edge of a word`)
	case c == 'y' && t.syntax != Awk:
		return errors.New(`\y is not supported in this sandbox: write \b`)
	case escapes[char] != "":
		t.backtracks = t.backtracks || c == '<' || c == '>'
		t.emitAtom(t.narrowed(escapes[char]))
	case c == 'x' || t.syntax == Awk && '0' <= c && c <= '7':
		numbered := numberedBytes.FindString(`\` + char + t.rest)
		text := cformat.Unescape(numbered)
		if t.bytes {
			text = widened(text)
		}
		if text == "" || !utf8.ValidString(text) {
			return errors.New("an escape for a part of a character is not supported in this sandbox")
		}
		t.rest = t.rest[len(numbered)-2:]
		for _, r := range text {
			t.emitAtom(regexp.QuoteMeta(string(r)))
		}
	case '1' <= c && c <= '9' && t.syntax != Awk:
		t.backtracks = true
		t.emitAtom(`(?:\` + char + `)`)
	case c == 'd':
		return errors.New(`\d is not a digit in this syntax: write [0-9]`)
	case '0' <= c && c <= '9', 'a' <= c|0x20 && c|0x20 <= 'z':
		return fmt.Errorf(`\%s is not supported in this sandbox`, char)
	default:
		t.emitAtom(regexp.QuoteMeta(char))
	}
	return nil
}

func (t *translator) brackets() error {
	set := "["
	if strings.HasPrefix(t.rest, "^") {
		set += t.next()
	}
	for first := true; t.rest != ""; first = false {
		switch char := t.next(); {
		case char == "]" && !first && bareClass.MatchString(set):
			return errors.New("character class syntax is [[:space:]], not [:space:]")
		case char == "[" && (strings.HasPrefix(t.rest, "=") || strings.HasPrefix(t.rest, ".")) && collating.MatchString(t.rest):
			return errors.New("[=x=] and [.x.] are not supported in this sandbox")
		case char == "]" && !first:
			t.emitAtom(set + "]")
			return nil
		case char == "[" && strings.HasPrefix(t.rest, ":"):
			name, rest, _ := strings.Cut(t.rest[1:], ":]")
			if classes[name] == "" {
				return errors.New("invalid character class name")
			}
			set, t.rest = set+t.narrowed(classes[name]), rest
		case char == `\` && t.rest != "" && (t.syntax == Awk || !t.noControls && strings.Contains("ntrfvx", t.rest[:1])):
			char = t.next()
			if strings.Contains(`ntrfvx01234567\]-[^`, char) {
				set += `\`
			}
			set += char
		case strings.Contains(`\[]`, char):
			set += `\` + char
		default:
			set += char
		}
	}
	return errors.New("unmatched [")
}

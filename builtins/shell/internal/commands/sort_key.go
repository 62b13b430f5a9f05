package commands

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/cformat"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// sortKey is a -k option. Fields and characters count from 1; an end of 0 is the last.
type sortKey struct {
	field, char, endField, endChar int
	modifiers                      string
}

// sortValue is a line's key, made ready for comparing.
type sortValue struct {
	number float64
	text   string
}

var keySyntax = regexp.MustCompile(`^([1-9]\d*)(?:\.(\d+))?([bdfghMnrV]*)(?:,([1-9]\d*)(?:\.(\d+))?([bdfghMnrV]*))?$`)

func sortKeys(p *proc.Proc, o *proc.Options) (keys []sortKey) {
	global := ""
	for _, letter := range strings.Split("bdfghMnrV", "") {
		global += pick(o.Has(letter), letter, "")
	}
	for _, spec := range o.All("k") {
		m := keySyntax.FindStringSubmatch(spec)
		if m == nil {
			p.Unsupported("the key '%s'", spec)
		}
		keys = append(keys, sortKey{atoi(m[1]), max(1, atoi(m[2])), atoi(m[4]), atoi(m[5]), cmp.Or(m[3]+m[6], global)})
	}
	return pick(keys == nil, []sortKey{{1, 1, 0, 0, global}}, keys)
}

// atoi is for digits that have been checked. None is zero, and too many are a large number.
func atoi(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 48)
	return int(n)
}

// fieldSpan finds the nth field. With no separator, the blanks before it are part of it.
func fieldSpan(line, separator string, n int) (start, end int) {
	for ; n > 0 && start < len(line)+1; n-- {
		rest, length := line[min(start, len(line)):], 0
		if separator != "" {
			length = strings.Index(rest, separator)
		} else if word := strings.TrimLeft(rest, " \t"); strings.ContainsAny(word, " \t") {
			length = len(rest) - len(word) + strings.IndexAny(word, " \t")
		} else {
			length = -1
		}
		if length < 0 {
			return pick(n == 1, start, len(line)), len(line)
		} else if n == 1 {
			return start, start + length
		}
		start += length + len(separator)
	}
	return len(line), len(line)
}

func (k sortKey) has(modifier byte) bool { return strings.IndexByte(k.modifiers, modifier) >= 0 }

func (k sortKey) of(line, separator string) sortValue {
	start, _ := fieldSpan(line, separator, k.field)
	if k.has('b') {
		start = len(line) - len(strings.TrimLeft(line[start:], " \t"))
	}
	start, end := min(start+k.char-1, len(line)), len(line)
	if k.endField > 0 {
		from, to := fieldSpan(line, separator, k.endField)
		end = pick(k.endChar > 0, min(from+k.endChar, len(line)), to)
	}
	text := line[start:max(start, end)]
	switch {
	case k.has('n'), k.has('h'):
		return numericValue(strings.TrimLeft(text, " \t"), k.has('h'))
	case k.has('g'):
		n, rest := cformat.Number(text)
		return sortValue{number: pick(rest == text, math.Inf(-1), n)}
	case k.has('M'):
		name := upperASCII(strings.TrimLeft(text, " \t") + "   ")[:3]
		return sortValue{number: float64(slices.Index(strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"), name))}
	}
	if k.has('d') {
		text = notInDictionary.ReplaceAllString(text, "")
	}
	if k.has('f') {
		text = upperASCII(text)
	}
	if k.has('V') {
		text = versionOrder(text)
	}
	return sortValue{text: text}
}

// upperASCII is how GNU's sort and uniq ignore case: byte by byte.
func upperASCII(text string) string {
	upper := []byte(text)
	for i, b := range upper {
		if 'a' <= b && b <= 'z' {
			upper[i] = b - 'a' + 'A'
		}
	}
	return string(upper)
}

// numericValue is exact for any number of digits. With units, a larger unit outweighs any number.
func numericValue(text string, units bool) sortValue {
	const digits, exactInFloat = "0123456789", 15
	unsigned, negative := strings.CutPrefix(text, "-")
	rest := strings.TrimLeft(unsigned, digits)
	whole, fraction := unsigned[:len(unsigned)-len(rest)], ""
	if after, ok := strings.CutPrefix(rest, "."); ok {
		rest = strings.TrimLeft(after, digits)
		fraction = strings.TrimRight(after[:len(after)-len(rest)], "0")
	}
	n, _ := cformat.Number(text[:len(text)-len(rest)])
	whole = strings.TrimLeft(whole, "0")
	if n == 0 || !units && len(whole)+len(fraction) <= exactInFloat {
		return sortValue{number: n}
	}
	if units {
		n = pick(negative, -1.0, 1) * float64(2+strings.IndexByte("KMGTPEZY", strings.Replace(rest+" ", "k", "K", 1)[0]))
	}
	exact := fmt.Appendf(nil, "%09d%s%s ", len(whole), whole, fraction)
	for i := range pick(negative, len(exact), 0) {
		exact[i] = ^exact[i]
	}
	return sortValue{n, string(exact)}
}

var (
	notInDictionary = regexp.MustCompile(`[^0-9A-Za-z \t]+`)
	versionPart     = regexp.MustCompile(`(\D*)0*(\d*)`)
	fileSuffixes    = regexp.MustCompile(`(\.[A-Za-z~][A-Za-z0-9~]*)*$`)
)

// versionOrder gives text that sorts as a version does: hidden names first, and first without
// suffixes such as .tar.gz. Numbers go by value. A tilde comes before the end of a word, that
// before letters, and those before other characters.
func versionOrder(text string) string {
	if text == "" {
		return ""
	}
	key := []byte(pick(text[0] == '.', "0", "1"))
	for _, name := range []string{text[:1] + fileSuffixes.ReplaceAllString(text[1:], ""), text} {
		for _, m := range versionPart.FindAllStringSubmatch(name, -1) {
			for _, b := range []byte(m[1]) {
				key = append(key, pick[byte](b == '~', 1, pick[byte]('a' <= b|0x20 && b|0x20 <= 'z', 3, 4)), b)
			}
			key = fmt.Appendf(key, "\x02%09d%s", len(m[2]), m[2])
		}
		key = append(key, 2)
	}
	return string(key)
}

// ranked gives text whose bytes order as the numeric value does.
func (v sortValue) ranked() string {
	bits := math.Float64bits(v.number)
	switch {
	case math.IsNaN(v.number):
		bits = 0
	case v.number < 0:
		bits = ^bits
	default:
		bits |= 1 << 63
	}
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], bits)
	return string(number[:]) + v.text
}

// column gives the key of each line, as text to be compared by its bytes.
func (k sortKey) column(lines []string, separator string) sortColumn {
	c := sortColumn{lines, k.has('r')}
	if k.modifiers = strings.ReplaceAll(k.modifiers, "r", ""); k == (sortKey{field: 1, char: 1}) {
		return c
	}
	c.texts = make([]string, len(lines))
	numeric := strings.ContainsAny(k.modifiers, "nhgM")
	for i, line := range lines {
		if value := k.of(line, separator); numeric {
			c.texts[i] = value.ranked()
		} else {
			c.texts[i] = value.text
		}
	}
	return c
}

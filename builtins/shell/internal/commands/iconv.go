package commands

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// encodings are by name, in capitals and without "-" or "_".
var encodings = map[string]encoding.Encoding{
	"UTF8": unicode.UTF8, "UTF16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"UTF16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"GBK": simplifiedchinese.GBK, "GB2312": simplifiedchinese.GBK, "CP936": simplifiedchinese.GBK, "GB18030": simplifiedchinese.GB18030,
	"BIG5": traditionalchinese.Big5, "CP932": japanese.ShiftJIS, "SHIFTJIS": japanese.ShiftJIS,
	"ISO88591": charmap.ISO8859_1, "LATIN1": charmap.ISO8859_1, "WINDOWS1252": charmap.Windows1252, "CP1252": charmap.Windows1252,
	"ISO885915": charmap.ISO8859_15, "WINDOWS1251": charmap.Windows1251, "CP1251": charmap.Windows1251, "EUCJP": japanese.EUCJP,
}

// likelyEncoding guesses from a line that is not UTF-8. Chinese comes in pairs of high bytes,
// and an accented letter alone.
func likelyEncoding(line string) string {
	decoded, _ := simplifiedchinese.GB18030.NewDecoder().String(line) // What means nothing is replaced.
	for i := 1; i < len(line) && !strings.Contains(decoded, replacement); i++ {
		if line[i-1] > 0xa0 && line[i] > 0xa0 {
			return "GBK"
		}
	}
	return "WINDOWS-1252"
}

// replacement is what a decoder gives for bytes that mean nothing.
const replacement = string(utf8.RuneError)

// encodingNamed gives nil for ASCII.
func encodingNamed(p *proc.Proc, name string) encoding.Encoding {
	key := strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(name))
	if encodings[key] == nil && key != "ASCII" && key != "USASCII" {
		p.Unsupported("the encoding %s", name)
	}
	return encodings[key]
}

func iconv(p *proc.Proc) {
	o := p.Options("f|from-code= t|to-code= o|output= c")
	to, flags, _ := strings.Cut(strings.ToUpper(o.Get("t", "UTF-8")), "//")
	source, target := encodingNamed(p, o.Get("f", "UTF-8")), encodingNamed(p, to)
	var texts []string
	for _, r := range p.Each(o.Files()) {
		texts = append(texts, proc.Text(r))
	}
	if o.Has("o") {
		defer redirect(p, o.Get("o", ""))()
	}
	skips, transliterates := o.Has("c") || strings.Contains(flags, "IGNORE"), strings.Contains(flags, "TRANSLIT")
	for _, text := range texts {
		decoded, damaged := decode(source, text)
		var kept strings.Builder
		fits := representable(target)
		for at, char := range decoded {
			if char == utf8.RuneError && damaged || !fits(char) && !transliterates {
				if skips {
					continue
				}
				p.Print(encode(target, kept.String()))
				p.Fatalf(1, "illegal input sequence at position %d", len(encode(source, decoded[:at])))
			} else if fits(char) {
				kept.WriteRune(char)
			} else {
				kept.WriteString(transliterate(p, char))
			}
		}
		p.Print(encode(target, kept.String()))
	}
}

// decode reports whether any replacement character in its result stands for bytes that mean nothing.
func decode(from encoding.Encoding, text string) (decoded string, damaged bool) {
	if from == nil {
		return strings.Map(func(char rune) rune { return pick(char < utf8.RuneSelf, char, utf8.RuneError) }, text), true
	}
	decoded, _ = from.NewDecoder().String(text) // What means nothing is replaced.
	return decoded, decoded != text
}

// encode is for text that the encoding can hold.
func encode(to encoding.Encoding, text string) string {
	if to != nil && text != "" {
		text, _ = to.NewEncoder().String(text)
	}
	return text
}

func representable(in encoding.Encoding) func(rune) bool {
	known := map[rune]bool{}
	return func(char rune) bool {
		if char < utf8.RuneSelf || in == nil || in == unicode.UTF8 {
			return char < utf8.RuneSelf || in != nil
		} else if _, tried := known[char]; !tried {
			_, err := in.NewEncoder().String(string(char))
			known[char] = err == nil
		}
		return known[char]
	}
}

var spellings = map[rune]string{
	'ß': "ss", 'æ': "ae", 'Æ': "AE", 'œ': "oe", 'Œ': "OE", 'ø': "o", 'Ø': "O", 'ł': "l", 'Ł': "L", 'đ': "d", 'Đ': "D", 'ı': "i",
	'‘': "'", '’': "'", '“': `"`, '”': `"`, '–': "-", '—': "--", '…': "...", '\u00a0': " ", '«': "<<", '»': ">>",
	'€': "EUR", '£': "GBP", '©': "(C)", '®': "(R)", '™': "(TM)", '×': "x", '•': "o",
}

// transliterate spells a character in ASCII as the GNU C library does, or refuses.
func transliterate(p *proc.Proc, char rune) string {
	switch parts := norm.NFD.String(string(char)); {
	case spellings[char] != "":
		return spellings[char]
	case parts[0] < utf8.RuneSelf && 'a' <= parts[0]|0x20 && parts[0]|0x20 <= 'z':
		return parts[:1]
	case '\u4e00' <= char && char <= '\u9fff':
		return "?"
	}
	p.Unsupported("transliterating %q", char)
	return ""
}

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

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/guest/shell/internal/proc"
)

// encodings are by name, in capitals and without "-" or "_".
var encodings = map[string]encoding.Encoding{
	"UTF8": unicode.UTF8, "UTF16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"UTF16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"GBK": simplifiedchinese.GBK, "GB2312": simplifiedchinese.GBK, "CP936": simplifiedchinese.GBK, "GB18030": simplifiedchinese.GB18030,
	"BIG5": traditionalchinese.Big5, "CP932": japanese.ShiftJIS, "SHIFTJIS": japanese.ShiftJIS,
	"ISO88591": charmap.ISO8859_1, "LATIN1": charmap.ISO8859_1, "WINDOWS1252": charmap.Windows1252, "CP1252": charmap.Windows1252,
}

// iconv only decodes: UTF-8 is what every other command reads.
func iconv(p *proc.Proc) {
	o := p.Options("f|from-code= t|to-code= o|output= c")
	plain := strings.NewReplacer("-", "", "_", "").Replace
	from, to := o.Get("f", "UTF-8"), o.Get("t", "UTF-8")
	source := encodings[plain(strings.ToUpper(from))]
	if source == nil {
		p.Unsupported("the encoding %s", from)
	} else if plain(strings.ToUpper(to)) != "UTF8" {
		p.Unsupported("converting to %s, or to anything but UTF-8,", to)
	}
	var texts []string
	for _, r := range p.Each(o.Files()) {
		texts = append(texts, proc.Text(r))
	}
	if o.Has("o") {
		defer redirect(p, o.Get("o", ""))()
	}
	const replacement = string(utf8.RuneError) // what a decoder gives for bytes that mean nothing
	for _, text := range texts {
		decoded, err := source.NewDecoder().String(text)
		if o.Has("c") {
			decoded = strings.ReplaceAll(decoded, replacement, "")
		}
		good, _, bad := strings.Cut(decoded, replacement)
		if bad && decoded != text || err != nil {
			before, _ := source.NewEncoder().String(good) // It came from this encoding.
			p.Print(good)
			p.Fatalf(1, "illegal input sequence at position %d", len(before))
		}
		p.Print(decoded)
	}
}

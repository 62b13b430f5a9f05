package documenttest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
)

// PDF has a page for each text, whose lines may be in any script. As in a word
// processor's export, pages are compressed and hold only the numbers of glyphs, which
// a table maps back to characters.
func PDF(pages ...string) []byte {
	const font, firstPage = 3, 6
	var kids, table strings.Builder
	var rest []string
	glyphs := map[rune]int{}
	for i, page := range pages {
		content := []byte("BT /F 12 Tf 16 TL 40 750 Td\n")
		for line := range strings.Lines(page) {
			content = append(content, '<')
			for _, r := range strings.TrimSuffix(line, "\n") {
				if glyphs[r] == 0 {
					glyphs[r] = len(glyphs) + 1
					fmt.Fprintf(&table, "1 beginbfchar <%04X> <%04X> endbfchar\n", glyphs[r], r)
				}
				content = fmt.Appendf(content, "%04X", glyphs[r])
			}
			content = append(content, "> Tj T*\n"...)
		}
		fmt.Fprintf(&kids, "%d 0 R ", firstPage+2*i)
		rest = append(rest, fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F %d 0 R >> >> /Contents %d 0 R >>",
			font, firstPage+2*i+1), stream(string(content)+"ET"))
	}
	return numbered(append([]string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", &kids, len(pages)),
		"<< /Type /Font /Subtype /Type0 /BaseFont /Helvetica /Encoding /Identity-H /DescendantFonts [4 0 R] /ToUnicode 5 0 R >>",
		"<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Helvetica /DW 600 /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>",
		stream("begincmap\n1 begincodespacerange <0000> <FFFF> endcodespacerange\n" + table.String() + "endcmap"),
	}, rest...))
}

func stream(content string) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(content)) // a buffer takes all
	w.Close()
	return fmt.Sprintf("<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream", packed.Len(), &packed)
}

// numbered makes a file of objects, the first of which is the catalog.
func numbered(objects []string) []byte {
	file := []byte("%PDF-1.7\n")
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, len(file))
}

// Drawn has one page, with the given operators and annotations. The page can use the fonts /H
// (Helvetica) and /Z (ZapfDingbats), and the picture /I. The annotations are objects 5 and on,
// and catalog is any more entries for the catalog.
func Drawn(content, catalog string, annotations ...string) []byte {
	var list string
	for i, annotation := range annotations {
		if strings.Contains(annotation, "/Subtype") {
			list += fmt.Sprintf("%d 0 R ", 5+i)
		}
	}
	const picture = "BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI"
	font := func(name string) string { return "<< /Type /Font /Subtype /Type1 /BaseFont /" + name + " >>" }
	return numbered(append([]string{
		"<< /Type /Catalog /Pages 2 0 R " + catalog + " >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Annots [" + list + "] " +
			"/Resources << /Font << /H " + font("Helvetica") + " /Z " + font("ZapfDingbats") + " >> >> >>",
		stream(strings.ReplaceAll(content, "/I Do", picture)),
	}, annotations...))
}

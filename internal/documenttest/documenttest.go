// Package documenttest makes PDF, docx and xlsx files for tests. It shares no code
// with the libraries that read them.
package documenttest

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"fmt"
	"maps"
	"slices"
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

const (
	schemas = "http://schemas.openxmlformats.org/"
	// Word is the attribute that declares the prefix w.
	Word = `xmlns:w="` + schemas + `wordprocessingml/2006/main"`
)

// Docx has the given XML as its body, and any more parts by their names.
func Docx(body string, more map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels":       relations("officeDocument word/document.xml"),
		"word/document.xml": "<w:document " + Word + "><w:body>" + body + "</w:body></w:document>",
	}
	maps.Copy(parts, more)
	return Zip(parts)
}

// Sheet is a worksheet, with the XML of its rows.
type Sheet struct{ Name, Rows string }

// Xlsx has sheets whose cells may name the shared strings, and the styles 1 (a date),
// 2 (a percentage) and 3 (two decimals).
func Xlsx(shared []string, sheets ...Sheet) []byte {
	const main = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	parts := map[string]string{
		"_rels/.rels":          relations("officeDocument xl/workbook.xml"),
		"xl/sharedStrings.xml": "<sst" + main + "><si><t>" + strings.Join(shared, "</t></si><si><t>") + "</t></si></sst>",
		"xl/styles.xml":        "<styleSheet" + main + `><cellXfs count="4"><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="2"/></cellXfs></styleSheet>`,
	}
	var list string
	var targets []string
	for i, sheet := range sheets {
		name := fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		parts["xl/"+name] = "<worksheet" + main + "><sheetData>" + sheet.Rows + "</sheetData></worksheet>"
		list += fmt.Sprintf(`<sheet name=%q sheetId="%d" r:id="rId%d"/>`, sheet.Name, i+1, i)
		targets = append(targets, "worksheet "+name)
	}
	parts["xl/workbook.xml"] = "<workbook" + main + ` xmlns:r="` + schemas + `officeDocument/2006/relationships"><sheets>` + list + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = relations(append(targets, "sharedStrings sharedStrings.xml", "styles styles.xml")...)
	return Zip(parts)
}

// relations takes each as its type and, after a space, its target.
func relations(all ...string) string {
	text := `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	for i, relation := range all {
		kind, target, _ := strings.Cut(relation, " ")
		text += fmt.Sprintf(`<Relationship Id="rId%d" Type="%sofficeDocument/2006/relationships/%s" Target=%q/>`, i, schemas, kind, target)
	}
	return text + "</Relationships>"
}

// Zip packs parts by their names.
func Zip(parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := archive.Create(name) // a buffer takes all
		_, _ = part.Write([]byte(parts[name]))
	}
	archive.Close()
	return file.Bytes()
}

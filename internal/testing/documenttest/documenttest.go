// Package documenttest makes PDF and office files for tests. It shares no code
// with the libraries that read them.
package documenttest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	schemas = "http://schemas.openxmlformats.org/"
	// Word is the attribute that declares the prefix w.
	Word = `xmlns:w="` + schemas + `wordprocessingml/2006/main"`
)

// Docx has the given XML as its body, and any more parts by their names.
func Docx(body string, more map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels":       Relations("officeDocument word/document.xml"),
		"word/document.xml": "<w:document " + Word + "><w:body>" + body + "</w:body></w:document>",
	}
	maps.Copy(parts, more)
	return Zip(parts)
}

// Sheet is a worksheet, with the XML of its rows.
type Sheet struct{ Name, Rows string }

// Xlsx has sheets whose cells may name the shared strings, and the styles 1 (a date),
// 2 (a percentage) and 3 (two decimals).
func Xlsx(shared []string, sheets ...Sheet) []byte { return Zip(XlsxParts(shared, sheets...)) }

// XlsxParts gives the parts of what Xlsx makes, for a test to change.
func XlsxParts(shared []string, sheets ...Sheet) map[string]string {
	const main = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	parts := map[string]string{
		"_rels/.rels":          Relations("officeDocument xl/workbook.xml"),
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
	parts["xl/_rels/workbook.xml.rels"] = Relations(append(targets, "sharedStrings sharedStrings.xml", "styles styles.xml")...)
	return parts
}

// Pptx has a slide for each tree of shapes, as ppt/slides/slide1.xml and on, and any more parts.
func Pptx(more map[string]string, slides ...string) []byte {
	parts := map[string]string{"_rels/.rels": Relations("officeDocument ppt/presentation.xml")}
	var list string
	var targets []string
	for i, shapes := range slides {
		name := fmt.Sprintf("slides/slide%d.xml", i+1)
		parts["ppt/"+name] = "<p:sld><p:cSld><p:spTree>" + shapes + "</p:spTree></p:cSld></p:sld>"
		list += fmt.Sprintf(`<p:sldId id="%d" r:id="rId%d"/>`, 256+i, i)
		targets = append(targets, "slide "+name)
	}
	parts["ppt/presentation.xml"] = "<p:presentation><p:sldIdLst>" + list + "</p:sldIdLst></p:presentation>"
	parts["ppt/_rels/presentation.xml.rels"] = Relations(targets...)
	maps.Copy(parts, more)
	return Zip(parts)
}

// Ods has the given automatic styles and tables.
func Ods(styles, tables string) []byte {
	return Zip(map[string]string{
		"META-INF/manifest.xml": "<manifest:manifest/>",
		"content.xml": "<office:document-content><office:automatic-styles>" + styles + "</office:automatic-styles>" +
			"<office:body><office:spreadsheet>" + tables + "</office:spreadsheet></office:body></office:document-content>",
	})
}

// Relations takes each as its type and, after a space, its target. Their IDs are rId0 and on.
func Relations(all ...string) string {
	text := `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	for i, relation := range all {
		kind, target, _ := strings.Cut(relation, " ")
		mode := "Internal"
		if kind == "hyperlink" {
			mode = "External"
		}
		text += fmt.Sprintf(`<Relationship Id="rId%d" Type="%sofficeDocument/2006/relationships/%s" Target=%q TargetMode=%q/>`, i, schemas, kind, target, mode)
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

package main

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/documenttest"
)

// run and paragraph write WordprocessingML.
func run(text string) string { return `<w:r><w:t xml:space="preserve">` + text + `</w:t></w:r>` }

func paragraph(properties string, content ...string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + strings.Join(content, "") + "</w:p>"
}

func cell(content string) string { return "<w:tc>" + content + "</w:tc>" }

var bodies = []struct{ name, body, want string }{
	{"runs", paragraph("", run("Fish &amp; "), run("薯条"), "<w:r><w:tab/><w:t>a</w:t><w:br/><w:t>b</w:t></w:r>"), "Fish & 薯条\ta\nb\n\n"},
	{"a heading with a translated style", paragraph(`<w:pStyle w:val="berschrift2"/>`, run("Plan")), "## Plan\n\n"},
	{"a list", paragraph(`<w:numPr><w:numId w:val="3"/></w:numPr><w:tabs><w:tab w:pos="1"/></w:tabs>`, run("item")), "- item\n\n"},
	{"tracked changes", paragraph("", "<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins>"+run("new")+"</w:ins><w:moveFrom>"+run("moved")+"</w:moveFrom>"), "new\n\n"},
	{"a field", paragraph("", "<w:r><w:instrText>PAGE</w:instrText></w:r>", run("7")), "7\n\n"},
	{"a text box", paragraph("", run("Outside"), "<mc:AlternateContent><mc:Choice>"+paragraph("", run("boxed"))+"</mc:Choice><mc:Fallback>"+
		paragraph("", run("boxed"))+"</mc:Fallback></mc:AlternateContent>"), "Outside\nboxed\n\n"},
	{"a table", "<w:tbl><w:tr>" + cell(`<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>`+paragraph("", run("a|b"))) + "</w:tr><w:tr>" +
		cell(paragraph("", run("one"))+paragraph("", run("two"))) + cell("<w:tbl><w:tr>"+cell(paragraph("", run("inner")))+"</w:tr></w:tbl>") + "</w:tr></w:tbl>",
		"| a\\|b |  |\n| --- | --- |\n| one two | inner |\n\n"},
}

func expectText(t *testing.T, format string, file []byte, want string) {
	t.Helper()
	var text strings.Builder
	if err := extract(format, file, &text); err != nil || text.String() != want {
		t.Errorf("got %q, %v\nwant %q", &text, err, want)
	}
}

func TestWordBecomesMarkdown(t *testing.T) {
	styles := map[string]string{
		"word/styles.xml": "\uFEFF<w:styles " + documenttest.Word + `><w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style></w:styles>`,
	}
	for _, c := range bodies {
		t.Run(c.name, func(t *testing.T) { expectText(t, "docx", documenttest.Docx(c.body, styles), c.want) })
	}
	expectText(t, "docx", documenttest.Docx(paragraph("", run("Claim"), `<w:r><w:footnoteReference w:id="2"/></w:r>`), map[string]string{
		"word/footnotes.xml": `<w:footnotes><w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">` + paragraph("", run("Source")) + "</w:footnote></w:footnotes>",
		"word/endnotes.xml":  `<w:endnotes><w:endnote w:id="0"><w:p/></w:endnote></w:endnotes>`,
		"word/header2.xml":   "<w:hdr>" + paragraph("", run("Draft")) + "</w:hdr>",
	}), "Claim[^f2]\n\n## Footnotes\n\n[^f2]: Source\n\n## Headers\n\nDraft\n\n")
}

func TestSheetsBecomeCSV(t *testing.T) {
	expectText(t, "xlsx", documenttest.Xlsx([]string{"名称", `a "b", c`},
		documenttest.Sheet{Name: "销售", Rows: `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c></row>` +
			`<row r="9"><c r="A9" s="1"><v>45292</v></c><c r="B9" s="2"><v>0.125</v></c><c r="C9" s="3"><f>1+2</f><v>3</v></c><c r="D9" t="b"><v>1</v></c></row>`},
		documenttest.Sheet{Name: "Notes", Rows: `<row><c t="str"><f>""</f><v></v></c><c t="inlineStr"><is><t>inline</t></is></c></row>`},
	), "## Sheet: 销售\n名称,,\"a \"\"b\"\", c\"\n2024-01-01,12.50%,3.00,TRUE\n\n## Sheet: Notes\n,inline\n")

	expectText(t, "xlsx", documenttest.Xlsx(nil, documenttest.Sheet{Name: "S", Rows: `<row><c><v>1</v></c><c><f>A1*2</f><v/></c></row>`}),
		"[Formulas with no saved value show as empty cells: there are 1. Saving the file in a spreadsheet program computes them.]\n\n## Sheet: S\n1,\n")
}

func TestAFileThatCannotBeReadWholeSaysWhy(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", UncompressedSize64: maxUnpackedBytes + 1}); err != nil {
		t.Fatal(err)
	}
	archive.Close()
	for _, c := range []struct {
		format, want string
		file         []byte
	}{
		{"docx", "password, or is in the old", []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")},
		{"docx", "over the limit of 200 MiB", bomb.Bytes()},
		{"docx", "damaged", documenttest.Docx(paragraph("", run("fine"))+"<w:p>", nil)},
		{"docx", "no Word body", documenttest.Xlsx(nil)},
		{"xlsx", "is not a .xlsx file", documenttest.Docx("", nil)},
		{"xlsx", "damaged", documenttest.Xlsx(nil, documenttest.Sheet{Name: "S", Rows: "<row><c><v>1</v></c></row><row><c><v>a & b</v></c></row>"})},
	} {
		if err := extract(c.format, c.file, io.Discard); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// No body may cause a panic, or turn a few bytes into a great deal of text.
func FuzzDocx(f *testing.F) {
	for _, c := range bodies {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var text strings.Builder
		if err := extract("docx", documenttest.Docx(body, nil), &text); err == nil && text.Len() > 32*len(body) {
			t.Errorf("%d bytes gave %d", len(body), text.Len())
		}
	})
}

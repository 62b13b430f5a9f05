package officetest

import (
	"fmt"
	"strings"
	"testing"

	dt "github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

// These write WordprocessingML.
func run(text string) string { return styled("", text) }

func styled(properties, text string) string {
	return "<w:r><w:rPr>" + properties + `</w:rPr><w:t xml:space="preserve">` + text + "</w:t></w:r>"
}

func p(content ...string) string   { return "<w:p>" + strings.Join(content, "") + "</w:p>" }
func pPr(properties string) string { return "<w:pPr>" + properties + "</w:pPr>" }
func style(id string) string       { return pPr(`<w:pStyle w:val="` + id + `"/>`) }
func up(text string) string        { return styled(`<w:vertAlign w:val="superscript"/>`, text) }
func down(text string) string      { return styled(`<w:vertAlign w:val="subscript"/>`, text) }
func tc(content string) string     { return "<w:tc>" + content + "</w:tc>" }
func sym(font, char string) string {
	return `<w:r><w:sym w:font="` + font + `" w:char="` + char + `"/></w:r>`
}

func item(list, level int, text string) string {
	return p(pPr(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, list)), run(text))
}

func level(index int, system, pattern, more string) string {
	return fmt.Sprintf(`<w:lvl w:ilvl="%d">%s<w:start w:val="1"/><w:numFmt w:val=%q/><w:lvlText w:val="%s"/></w:lvl>`, index, more, system, pattern)
}

func field(form, instruction, result string) string {
	return `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>` + form + "</w:ffData></w:fldChar></w:r><w:r><w:instrText>" + instruction +
		`</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>` + result + `<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

// m writes an element of an equation. Content that is not an element is a run.
func m(name string, content ...string) string {
	for i, text := range content {
		if !strings.HasPrefix(text, "<") {
			content[i] = "<m:r><m:t>" + text + "</m:t></m:r>"
		}
	}
	return "<m:" + name + ">" + strings.Join(content, "") + "</m:" + name + ">"
}

func drawing(about, content string) string {
	return `<w:r><w:drawing><wp:anchor><wp:posOffset>9144</wp:posOffset><wp:docPr descr="` + about + `"/><a:graphic>` + content + "</a:graphic></wp:anchor></w:drawing></w:r>"
}

var wordParts = parts{
	"word/_rels/document.xml.rels": dt.Relations("hyperlink https://example.com/a", "chart charts/chart1.xml", "aFChunk page.html"),
	"word/charts/chart1.xml":       chart,
	"word/styles.xml": "\uFEFF<w:styles>" + `<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
		<w:style w:styleId="Clause"><w:basedOn w:val="berschrift2"/><w:pPr><w:numPr><w:numId w:val="4"/></w:numPr></w:pPr></w:style>
		<w:style w:styleId="Gone"><w:basedOn w:val="Ring"/><w:rPr><w:strike/></w:rPr></w:style>
		<w:style w:styleId="Ring"><w:basedOn w:val="Gone"/></w:style></w:styles>`,
	"word/numbering.xml": `<w:numbering><w:abstractNum w:abstractNumId="0">` + level(0, "upperRoman", "%1.", "") + level(1, "decimal", "%1.%2", "<w:isLgl/>") +
		level(2, "lowerLetter", "(%3)", "") + `</w:abstractNum><w:abstractNum w:abstractNumId="1">` + level(0, "bullet", "•", "") +
		level(1, "bullet", "\uF0FE", `<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>`) + `</w:abstractNum><w:abstractNum w:abstractNumId="2">` +
		level(0, "chineseCountingThousand", "第%1条", `<w:start w:val="10"/>`) + `</w:abstractNum>
		<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num>
		<w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>
		<w:num w:numId="4"><w:abstractNumId w:val="2"/></w:num></w:numbering>`,
}

var bodies = []struct{ name, body, want string }{
	{"runs", p(run("Fish &amp; "), run("薯条"), "<w:r><w:tab/><w:t>a</w:t><w:br/><w:t>b</w:t><w:noBreakHyphen/></w:r>"), "Fish & 薯条\ta\nb-"},
	{"a heading with a translated style", p(style("berschrift2"), run("Plan")), "## Plan"},
	{"a power, and a footnote's mark that was typed", p(run("10"), up("6"), run(" units; $25"), up("1")), "10^6 units; $25^1"},
	{"scripts of several runs or tokens", p(run("10"), up("-"), up("3"), run(" H"), down("2"), run("O x"), up("2"), run("5")), "10^(-3) H_2O x^(2)5"},
	{"raised text", p(run("10"), styled(`<w:position w:val="6"/>`, "9"), styled(`<w:position w:val="1"/>`, " m")), "10^9 m"},
	{"struck-out text", p(styled("<w:strike/>", "$5"), styled("<w:dstrike/>", "00 "), styled(`<w:strike w:val="0"/>`, "$400")), "~~$500~~ $400"},
	{"struck out by a style", p(style("Ring"), run("a")) + p(styled(`<w:rStyle w:val="Gone"/>`, "b")), "~~a~~\n\n~~b~~"},
	{"hidden text", p(run("Seen. "), styled("<w:vanish/>", "Draft 10"), styled(`<w:vanish/><w:vertAlign w:val="superscript"/>`, "2")), "Seen. [hidden: Draft 10^2]"},
	{"symbols", p(sym("Wingdings", "F0FE"), sym("Wingdings", "F0A8"), sym("Wingdings 2", "0052"), sym("Symbol", "F0B3"), sym("Symbol", "F0E5"), sym("Symbol", "F0F2"),
		styled(`<w:rFonts w:ascii="Symbol"/>`, "5m"), sym("Webdings", "F021")), "☑☐☑≥∑∫5μ[symbol F021 of the font Webdings]"},
	{"the boxes and lists of a form", p(field("<w:checkBox><w:checked/></w:checkBox>", "FORMCHECKBOX", ""), field(`<w:checkBox><w:default w:val="0"/></w:checkBox>`, "FORMCHECKBOX", ""),
		field(`<w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/></w:ddList>`, "FORMDROPDOWN", "")), "☑☐Yes"},
	{"content controls", p(`<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr><w:sdtContent>`+run("x")+"</w:sdtContent></w:sdt>",
		"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>"+run("Name")+"</w:sdtContent></w:sdt>"), "☑[placeholder: Name]"},
	{"a fraction after a number", p(run("3"), m("oMath", m("f", m("num", "1"), m("den", "2")))), "3 1/2"},
	{"equations", p(m("oMath", "x=", m("f", m("num", "-b±", m("rad", m("e", m("sSup", m("e", "b"), m("sup", "2")), "-4ac"))), m("den", "2a")))) +
		p(m("oMath", m("nary", `<m:naryPr><m:chr m:val="∑"/></m:naryPr>`, m("sub", "i=1"), m("sup", "n"), m("e", "i")), "+", m("d", m("e", "a"), m("e", "b")),
			m("m", m("mr", m("e", "1"), m("e", "2")), m("mr", m("e", "3"), m("e", "4"))))), "x=(-b±sqrt(b^2-4ac))/(2a)\n\n∑_(i=1)^n i+(a|b)[1, 2; 3, 4]"},
	{"clauses", item(1, 0, "a") + item(1, 1, "b") + item(1, 2, "c") + item(1, 2, "d") + item(1, 0, "e") + item(1, 1, "f") + item(2, 0, "g") + item(2, 0, "h"),
		"I. a\n\n  1.1 b\n\n    (a) c\n\n    (b) d\n\nII. e\n\n  2.1 f\n\nIX. g\n\nX. h"},
	{"clauses that a style numbers", p(style("Clause"), run("交货")) + p(style("Clause"), run("保修")), "## 第十条 交货\n\n## 第十一条 保修"},
	{"bullets", item(3, 0, "a") + item(3, 1, "done") + item(0, 0, "none"), "- a\n\n  - ☑ done\n\nnone"},
	{"links", p(`<w:hyperlink r:id="rId0">`+run("here ")+"</w:hyperlink>", field("", ` HYPERLINK "https://example.com/b" `, run("there"))),
		"[here](https://example.com/a) there <https://example.com/b>"},
	{"fields", p(field("", "PAGE", run("7")), run(" "), field("", "MERGEFIELD Name", ""), field("", `XE "entry"`, "")), "7 [field: MERGEFIELD Name]"},
	{"a field with no end", p(`<w:r><w:fldChar w:fldCharType="begin"/></w:r>`, run("the rest")), "[field: the rest]"},
	{"tracked changes", p(`<w:del w:author="Ann"><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>` + run("90") + "</w:ins><w:moveFrom>" + run("moved") + "</w:moveFrom>"),
		"90\n\n## Tracked changes, which the text above shows as accepted\n\n- Deleted by Ann: 30\n\n- Inserted: 90"},
	{"a text box, which is stored twice", p(run("1"), "<mc:AlternateContent><mc:Choice>"+drawing("", "<w:txbxContent>"+p(run("2"))+"</w:txbxContent>")+
		"</mc:Choice><mc:Fallback>"+p(run("2"))+"</mc:Fallback></mc:AlternateContent>", run("3")), "1 [Text box: 2] 3"},
	{"pictures and objects", p(drawing("A map", "<a:graphicData><pic:pic/></a:graphicData>"), drawing("", ""), `<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>`,
		`<w:r><w:pict><v:textpath string="DRAFT"/></w:pict></w:r>`) + `<w:altChunk r:id="rId2"/>`,
		"[Picture: A map] [Drawing] [Embedded object: Equation.3] [WordArt or watermark: DRAFT]\n\n[Embedded document, not shown: word/page.html]"},
	{"a chart", p(drawing("", `<a:graphicData uri="x/chart"><c:chart r:id="rId1"/></a:graphicData>`)), "[Chart (bar): Sales\nTea: Q1 = 1.5; Q2 = (none)]"},
	{"a reading aid", p("<w:r><w:ruby><w:rt>" + run("chá") + "</w:rt><w:rubyBase>" + run("茶") + "</w:rubyBase></w:ruby></w:r>"), "茶(chá)"},
	{"unknown elements", p(run("1"), "<x:new>2</x:new>", run("3"), "<w:r><x:glyph/></w:r>") + "<x:block>" + p(run("4")) + p(run("5")) + "</x:block>",
		"1 2 3 [Element not shown: glyph]\n\n4\n\n5"},
	{"a table", "<w:tbl><w:tr>" + tc(`<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>`+p(run("a|b"))) + "</w:tr><w:sdt><w:sdtContent><w:tr>" +
		tc(p(run("1"))+p(run("2"))) + tc("<w:tbl><w:tr>"+tc(p(run("3")))+tc(p(run("4")))+"</w:tr></w:tbl>") + "</w:tr></w:sdtContent></w:sdt>" +
		`<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>` + tc("<w:tcPr><w:vMerge/></w:tcPr><w:p/>") + "</w:tr></w:tbl>",
		"| a\\|b | [merged with left] |\n| --- | --- |\n| 1<br>2 | [Table: (3; 4)] |\n|  | [merged with above] |"},
}

func TestWordKeepsItsMeaning(t *testing.T) {
	r := newReader(t)
	for _, c := range bodies {
		r.expect(t, c.name, "docx", dt.Docx(c.body, wordParts), c.want)
	}
	mark := `<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:footnoteReference w:id="7"/></w:r>`
	r.expect(t, "notes", "docx", dt.Docx(p(run("$25"), mark, `<w:r><w:commentReference w:id="0"/></w:r>`), parts{
		"word/_rels/document.xml.rels": dt.Relations("header header1.xml", "header header2.xml"),
		"word/footnotes.xml":           `<w:footnotes><w:footnote w:id="0" w:type="separator"><w:p/></w:footnote><w:footnote w:id="7">` + p(run("Source")) + "</w:footnote></w:footnotes>",
		"word/comments.xml":            `<w:comments><w:comment w:id="0" w:author="Legal">` + p(run("Too low")) + "</w:comment></w:comments>",
		"word/header1.xml":             "<w:hdr>" + p(run("Draft")) + "</w:hdr>",
		"word/header2.xml":             "<w:hdr>" + p(run("Draft")) + "</w:hdr>",
	}), "$25[^f1][^c1]\n\n## Footnotes\n\n[^f1]: Source\n\n## Comments\n\n[^c1]: (comment by Legal) Too low\n\n## Headers\n\nDraft")
}

package officetest

import (
	"fmt"
	"html"
	"strconv"
	"strings"
	"testing"

	dt "github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

const formatsNote = "[Number formats, not applied to the values below: "

// formatted is a workbook with one value, in a format that is a code or the ID of a built-in one.
func formatted(format, value string) parts {
	all := dt.XlsxParts(nil, dt.Sheet{Name: "S", Rows: `<row><c s="1"><v>` + value + "</v></c></row>"})
	id := "164"
	if _, err := strconv.Atoi(format); err == nil && format[0] != '0' {
		id = format
	}
	all["xl/styles.xml"] = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="` + html.EscapeString(format) +
		`"/></numFmts><cellXfs><xf/><xf numFmtId="` + id + `"/></cellXfs></styleSheet>`
	return all
}

func TestANumberIsGivenAsItIsStored(t *testing.T) {
	r := newReader(t)
	for _, c := range [][3]string{
		{"0", "0.4", "0.4"}, {"#,##0;[Red]#,##0", "-1500", "-1500"}, {"#,##0.0,,", "1234567", "1234567"}, {`0\!.0,"万"`, "123456", "123456"},
		{"0.00E+00", "1.23456789012345E+14", "123456789012345"}, {"0.0", "0.10000000000000001", "0.1"}, {"0.0", "1E+300", "1e300"},
		{"0", "12345678901234567890", "12345678901234567890"}, {";;;", "42", "42"}, {"00000", "501", "501"},
		{`0" days"`, "3", "3"}, {"0.00 USD", "3", "3"}, {`[$¥-804]#,##0\ \m`, "3", "3"}, {"yyyy-mm-dd", "1E+10", "10000000000"},
	} {
		r.expect(t, c[0], "xlsx", dt.Zip(formatted(c[0], c[1])), "## Sheet: S", formatsNote+"A1 as "+c[0]+"]", c[2])
	}
	r.expect(t, "a column's format is noted once", "xlsx", dt.Xlsx(nil, dt.Sheet{Name: "S", Rows: strings.Repeat(`<row><c s="3"><v>0.004</v></c></row>`, 10)}),
		"## Sheet: S", formatsNote+"A1:A10 as 0.00]"+strings.Repeat("\n0.004", 10))
}

func TestDatesAreISO(t *testing.T) {
	r := newReader(t)
	for _, c := range [][3]string{
		{"14", "45356", "2024-03-05"}, {"31", "45356", "2024-03-05"}, {"57", "45356", "2024-03-05"}, {"58", "45356", "2024-03-05"},
		{`[DBNum1][$-804]yyyy"年"m"月"d"日";@`, "45356", "2024-03-05"}, {"[$-411]ggge", "45356", "2024-03-05"}, {"aaaa", "45356", "2024-03-05"},
		{"mmm-yy", "45351.5", "2024-02-29T12:00:00"}, {"22", "45356.60434027778", "2024-03-05T14:30:15"}, {"22", "45356.99999999999", "2024-03-06T00:00:00"},
		{"14", "59", "1900-02-28"}, {"14", "61", "1900-03-01"}, {"14", "2958465", "9999-12-31"},
		{"h:mm AM/PM", "0.75", "18:00:00"}, {"32", "0.75", "18:00:00"}, {"mm:ss.00", "0.0000173611", "00:00:01.500"},
		{"h:mm", "45356.5", "2024-03-05T12:00:00"}, {"h:mm", "1.5", "36:00:00"}, {"46", "1.5", "36:00:00"}, {"[mm]:ss", "-0.25", "-06:00:00"},
	} {
		r.expect(t, c[0], "xlsx", dt.Zip(formatted(c[0], c[1])), "## Sheet: S", c[2])
	}
	mac := formatted("14", "43894")
	mac["xl/workbook.xml"] = strings.Replace(mac["xl/workbook.xml"], "<sheets>", `<workbookPr date1904="true"/><sheets>`, 1)
	r.expect(t, "the 1904 system", "xlsx", dt.Zip(mac), "## Sheet: S", "2024-03-05")
}

const cells = `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r><rPh><t>aid</t></rPh></is></c></row>
	<row r="3" hidden="1"><c t="b"><v>1</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>
	<row><c><f>1+2</f><v>3</v></c><c t="str"><f>""</f><v></v></c><c><f t="shared" si="0">A4*2</f><v/></c></row>
	<row><c t="d"><v>2024-03-05</v></c><c t="e" vm="1"><v>#VALUE!</v></c><c><f t="shared" si="0"/></c></row>
	<row r="900"><c s="1"><v>500</v></c></row>`

func TestASheetSaysWhatItsValuesDoNot(t *testing.T) {
	all := dt.XlsxParts([]string{`a "b",_x000A_c`}, dt.Sheet{Name: "销售"}, dt.Sheet{Name: "Old", Rows: "<row><c><f>SUM(B:B)</f><v>0</v></c></row>"})
	all["xl/workbook.xml"] = strings.NewReplacer(`name="Old"`, `name="Old" state="veryHidden"`, "</sheets>",
		`</sheets><definedNames><definedName name="Rate">0.2</definedName></definedNames><calcPr fullCalcOnLoad="1"/>`).Replace(all["xl/workbook.xml"])
	all["xl/styles.xml"] = `<styleSheet><fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs></styleSheet>`
	all["xl/worksheets/sheet1.xml"] = `<worksheet><cols><col min="2" max="16384" hidden="1"/></cols><sheetData>` + cells + `</sheetData><mergeCells><mergeCell ref="A1:B1"/></mergeCells>
		<hyperlinks><hyperlink ref="A1" r:id="rId0"/></hyperlinks><headerFooter><oddHeader>&amp;C&amp;"Arial"&amp;12R&amp;&amp;D</oddHeader></headerFooter></worksheet>`
	all["xl/worksheets/_rels/sheet1.xml.rels"] = dt.Relations("hyperlink https://example.com", "comments ../comments1.xml", "drawing ../drawing1.xml", "vmlDrawing ../form.vml")
	all["xl/comments1.xml"] = `<comments><authors><author>Ann</author></authors><commentList><comment ref="A4" authorId="0"><text><t>A guess</t></text></comment></commentList></comments>`
	anchored := func(shape string) string {
		return "<twoCellAnchor><from><col>4</col><row>1</row></from>" + shape + "<clientData/></twoCellAnchor>"
	}
	all["xl/drawing1.xml"] = "<wsDr>" + anchored(shape("", "", words("In euros"))) + anchored("<pic><nvPicPr><cNvPr/></nvPicPr></pic>") + anchored(frame("chart", `<c:chart r:id="rId0"/>`)) + "</wsDr>"
	all["xl/_rels/drawing1.xml.rels"], all["xl/chart1.xml"] = dt.Relations("chart chart1.xml"), chart
	all["xl/form.vml"] = `<xml><v:shape><v:textbox>Paid<br>up</v:textbox><x:ClientData ObjectType="Checkbox"><x:Anchor>1, 0, 6, 0</x:Anchor><x:Checked>1</x:Checked></x:ClientData></v:shape></xml>`
	const unsaved = "[Formulas given as written, since their saved value is missing or may be a placeholder of 0: "
	newReader(t).expect(t, "the workbook", "xlsx", dt.Zip(all), `## Sheet: 销售
`+unsaved+`C4:C5]
[Hidden rows: 3]
[Hidden columns: B-C]
[Struck-out cells: A900]
[Merged cells: A1:B1]
[Comment on A4 by Ann: A guess]
[At E2] [Text box: In euros]
[At E2] [Picture]
[At E2] [Chart (bar): Sales
Tea: S!B1:B2 by S!A1:A2]
[At B7] [Check box: ☑ Paid up]
[Link at A1: https://example.com]
[Printed header or footer: R&D]
"a ""b"",
c",,10^6

TRUE,#DIV/0!,,[hidden row]
3,,=A4*2
2024-03-05,[Picture or linked data],"=[A4*2, copied from C4]"
[Rows 6 to 899 are empty.]
500

## Sheet: Old (hidden)
`+unsaved+`A1]
=SUM(B:B)

## Named ranges

Rate = 0.2`)
}

func TestManyNotesFollowTheRows(t *testing.T) {
	all := dt.XlsxParts(nil, dt.Sheet{Name: "S"})
	var links strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&links, `<hyperlink ref="A%d" location="Top"/>`, i+1)
	}
	all["xl/worksheets/sheet1.xml"] = "<worksheet><sheetData><row><c><v>77</v></c></row></sheetData><hyperlinks>" + links.String() + "</hyperlinks></worksheet>"
	text, err := newReader(t).read(t, "xlsx", dt.Zip(all))
	before, _, _ := strings.Cut(text, "\n77\n")
	if err != nil || len(before) > 4000 || !strings.Contains(before, "More notes follow") || strings.Count(text, "[Link at") != 1000 {
		t.Errorf("got %.5000s, %v", text, err)
	}
}

package officetest

import (
	"strings"
	"testing"

	dt "github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

var record = dt.XlsRecord

func xls(globals [][]byte, sheet ...[]byte) []byte {
	return dt.Compound("Workbook", dt.XlsStream(0x600, globals, sheet))
}

const narrow, wide, hasRuns = byte(0), byte(1), byte(8)

// xlsGlobals has the looks 0 (General), 1 (a Chinese date) and 2 (struck out, in a format of its
// own), and two strings. The first goes on, as wide characters, in a second record.
var xlsGlobals = [][]byte{
	record(0x31, 200, 0, 0, 400, 0), record(0x31, 200, 8, 0, 400, 0), record(0x31, 200, 0, 0, 400, 1),
	record(0x41E, 164, 3, narrow, []byte("0.0")),
	record(0xE0, 0, 0), record(0xE0, 0, 31), record(0xE0, 1, 164),
	record(0xFC, uint32(2), uint32(2), 5, narrow, []byte("tea ")), record(0x3C, wide, "茶", 3, hasRuns, 1, []byte("106"), 2, 2),
}

var xlsRecords = [][]byte{
	record(0x7D, 1, 1, 2000, 0, 1), record(0x208, 1, 0, 0, 0, 0, 0, 0x20, 0),
	record(0xFD, 0, 0, 0, uint32(0)), record(0xFD, 0, 1, 0, uint32(1)), record(0x203, 0, 2, 2, 0.44),
	record(0xBD, 1, 0, 1, uint32(45356<<2|2), 0, int32(-150025<<2|3), 1), record(0x27E, 1, 2, 0, uint32(0x3FF80000)),
	record(0x205, 2, 0, 0, []byte{1, 0}), record(0x205, 2, 1, 0, []byte{7, 1}), record(0x06, 2, 2, 0, 2.5),
	record(0x06, 3, 0, 0, 0, 0, 0, 0xFFFF), record(0x207, 2, wide, "是的"), record(0x06, 3, 1, 0, 3, 0, 0, 0xFFFF),
	record(0xE5, 1, 3, 3, 0, 1),
	record(0x809, 0x600, 0x20), record(0x203, 0, 0, 0, 999.0), record(0x0A),
	record(0x5D, 0x15, 18, 6, 1), record(0x1B6, make([]byte, 10), 3, 0), record(0x3C, narrow, []byte("box")),
	record(0x5D, 0x15, 18, 25, 2), record(0x1B6, make([]byte, 10), 5, 0), record(0x3C, narrow, []byte("guess")),
	record(0x1C, 0, 2, 0, 2, 3, narrow, []byte("Ann")),
	record(0x1B8, 0, 0, 0, 0, make([]byte, 20), uint32(3), []byte{0xE0, 0xC9, 0xEA, 0x79}, make([]byte, 12), uint32(22), "https://a.\x00"),
}

func TestXls(t *testing.T) {
	r := newReader(t)
	r.expect(t, "Excel 97", "xls", xls(xlsGlobals, xlsRecords...), `## Sheet: S
[Formulas whose saved value is empty, perhaps because they were never computed: B4]
[Hidden rows: 2]
[Hidden columns: B]
[Struck-out cells: C1]
`+formatsNote+`C1 as 0.0]
[Merged cells: A4:B4]
[Chart]
[Text box: box]
[Comment on C1 by Ann: guess]
[Link at A1: https://a.]
tea 茶,10^6,0.44
2024-03-05,-1500.25,1.5,[hidden row]
TRUE,#DIV/0!,2.5
是的`)
	r.expect(t, "Excel 95, in GBK and the 1904 system", "xls", dt.Compound("Book", dt.XlsStream(0x500,
		[][]byte{record(0x42, 936), record(0x22, 1), record(0xE0, 0, 14)},
		[][]byte{record(0x204, 0, 0, 0, 2, []byte("\xB2\xE8")), record(0x203, 0, 1, 0, 43894.0)},
	)), "## Sheet: S", "茶,2024-03-05")
}

// xlsb has one hidden sheet with the given records, the looks of xlsGlobals, and a comment.
func xlsb(sheet string) []byte {
	b := dt.XlsbRecord
	return dt.Zip(parts{
		"_rels/.rels":                dt.Relations("officeDocument xl/workbook.bin"),
		"xl/workbook.bin":            b(156, uint32(1), uint32(1), "rId0", "S"),
		"xl/_rels/workbook.bin.rels": dt.Relations("worksheet sheet1.bin", "styles styles.bin", "sharedStrings sharedStrings.bin"),
		"xl/styles.bin": b(44, 164, "0.0") + b(43, 200, 0, 400, 0) + b(43, 200, 8, 400, 0) + b(43, 200, 0, 400, 1) +
			b(47, 0, 9, 0) + b(617, uint32(3)) + b(47, 0, 0, 0) + b(47, 0, 31, 0) + b(47, 0, 164, 1),
		"xl/sharedStrings.bin":     b(19, byte(1), "106", uint32(1), 2, 2),
		"xl/sheet1.bin":            sheet,
		"xl/_rels/sheet1.bin.rels": dt.Relations("comments comments1.bin"),
		"xl/comments1.bin":         b(632, "Ann") + b(635, []uint32{0, 0, 0, 2, 2}) + b(637, byte(0), "guess"),
	})
}

var xlsbRows = func() string {
	b := dt.XlsbRecord
	return strings.Join([]string{
		b(60, []uint32{1, 1, 2000, 0}, 1),
		b(0, []uint32{0, 0}, 300, 0), b(6, []uint32{0, 0}, "茶"), b(7, []uint32{1, 0, 0}), b(5, []uint32{2, 2}, 0.44),
		b(0, []uint32{1, 0}, 300, 0x1000), b(2, []uint32{0, 1, 45356<<2 | 2}), b(15, uint32(0), byte(1)), b(11, []uint32{2, 0}, byte(0x2A)),
		b(176, []uint32{0, 1, 0, 0}), b(130),
	}, "")
}()

func TestXlsb(t *testing.T) {
	newReader(t).expect(t, "the workbook", "xlsb", xlsb(xlsbRows), `## Sheet: S (hidden)
[Hidden rows: 2]
[Hidden columns: B]
[Struck-out cells: C1]
`+formatsNote+`C1 as 0.0]
[Merged cells: A1:A2]
[Comment on C1 by Ann: guess]
茶,10^6,0.44
2024-03-05,TRUE,#N/A,[hidden row]`)
}

const (
	odsStyles = `<style:style style:name="round" style:data-style-name="N1"/><style:style style:name="off"><style:table-properties table:display="false"/></style:style>
		<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>
		<style:style style:name="gone"><style:text-properties style:text-line-through-type="single"/></style:style>`
	odsTables = `<table:table table:name="S" table:style-name="off"><table:table-column table:default-cell-style-name="round"/><table:table-column table:visibility="collapse"/>
		<table:table-row table:number-rows-repeated="2"><table:table-cell office:value-type="float" office:value="0.4" table:number-columns-repeated="2"><text:p>0</text:p></table:table-cell></table:table-row>
		<table:table-row-group><table:table-row table:visibility="filter"><table:table-cell office:value-type="date" office:date-value="2024-03-05"/>
			<table:table-cell office:value-type="time" office:time-value="PT36H00M01.5S"/><table:table-cell office:value-type="boolean" office:boolean-value="true"/></table:table-row></table:table-row-group>
		<table:table-row><table:table-cell table:number-columns-spanned="2"><office:annotation><dc:creator>Ann</dc:creator><text:p>guess</text:p></office:annotation>` +
		`<text:p>10<text:span text:style-name="up">6</text:span><text:s/><text:span text:style-name="gone">old</text:span></text:p></table:table-cell><table:covered-table-cell/>
			<table:table-cell office:value-type="float" office:value="0" calcext:value-type="error"><draw:frame><draw:image/></draw:frame><text:p>#N/A</text:p></table:table-cell></table:table-row>
		<table:table-row table:number-rows-repeated="1048570"><table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>`
)

func TestOds(t *testing.T) {
	newReader(t).expect(t, "the workbook", "ods", dt.Ods(odsStyles, odsTables), `## Sheet: S (hidden)
[Hidden rows: 3]
[Hidden columns: B]
`+formatsNote+`A1:A2 as in "0"]
[Merged cells: A4:B4]
[Comment on A4 by Ann: guess]
[At C4] [Picture]
0.4,0.4
0.4,0.4
2024-03-05,36:00:01.500,TRUE,[hidden row]
10^6 ~~old~~,,#N/A`)
}

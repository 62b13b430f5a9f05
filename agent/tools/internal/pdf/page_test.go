package pdf

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

// at draws text in ten points, and in draws it in any size. A digit is 0.556 ems wide.
func at(x, y float64, text string) string { return in(10, x, y, text) }

func in(size, x, y float64, text string) string {
	return fmt.Sprintf("BT /H %g Tf %g %g Td (%s) Tj ET\n", size, x, y, text)
}

func widget(y int, entries string) string {
	return fmt.Sprintf("<< /Type /Annot /Subtype /Widget /Rect [100 %d 200 %d] %s >>", y-5, y+15, entries)
}

func annotation(kind, entries string) string {
	return "<< /Type /Annot /Subtype /" + kind + " " + entries + " >>"
}

func prose(x float64, name string) (content, text string) {
	for i := range 6 {
		line := fmt.Sprintf("This is line %d of the %s column.", i, name)
		content, text = content+at(x, 700-12*float64(i), line), text+line+"\n"
	}
	return content, text
}

type drawnPage struct {
	name, content, catalog string
	annotations            []string
	want                   string
}

func drawnPages() []drawnPage {
	const wholePage = "q 612 0 0 792 0 0 cm /I Do Q "
	left, leftText := prose(50, "left")
	right, rightText := prose(320, "right")
	statement := at(50, 700, "Item") + at(50, 688, "Rent") + at(50, 676, "Pay") +
		at(150, 700, "Debit") + at(150, 688, "500.00") + at(250, 700, "Credit") + at(250, 676, "700.00")
	const table = "Item                Debit               Credit\nRent                500.00\nPay                                     700.00"
	return []drawnPage{
		{name: "columns that are drawn one by one", content: statement, want: table},
		{name: "a table on its side", content: "0 1 -1 0 792 0 cm " + statement, want: table},
		{name: "a long cell moves the next column on every line", content: at(50, 700, "iiiiiiiiiiiiiii") + at(100, 700, "1") + at(100, 688, "2"),
			want: "iiiiiiiiiiiiiii  1\n                 2"},
		{name: "columns of prose", content: left + right, want: leftText + "\n" + strings.TrimSpace(rightText)},
		{name: "scripts", content: at(50, 700, "10") + in(6, 61.2, 704, "6") + at(68, 700, "H") + in(6, 75.3, 698, "2") + at(78.7, 700, "O 10") + in(6, 100.4, 704, "-3"),
			want: "10^6 H_2O 10^(-3)"},
		{name: "a rise in the same size", content: "BT /H 10 Tf 50 700 Td ($25) Tj 4 Ts (1) Tj ET", want: "$25^1"},
		{name: "a rule through text, under it, and across the page", content: at(50, 700, "500 400") + "50 703 m 67 703 l S 69 698 m 86 698 l S 0 704 m 600 704 l S",
			want: "~~500~~ 400"},
		{name: "a hyphen at the end of a line", content: at(50, 700, "well-") + at(50, 688, "known"), want: "well-\nknown"},
		{name: "invisible text", content: at(50, 700, "Seen") + "3 Tr " + at(76, 700, "unseen"), want: "Seen [hidden: unseen]"},
		{name: "a watermark", content: at(50, 700, "Text") + ".7 .7 -.7 .7 200 300 cm " + in(40, 0, 0, "DRAFT COPY"), want: "Text\n\nDRAFT COPY"},
		{name: "a scan with a typed page number", content: wholePage + at(300, 20, "7"),
			want: "[This page may be a scan: much of it is a picture, which is not read. Only typed text is given.]\n\n7"},
		{name: "a scan with recognised text", content: wholePage + "3 Tr " + at(50, 700, "Invoice"),
			want: "[This page is a scan. Its text was recognised by a program, and may have mistakes.]\n\nInvoice"},
		{name: "a logo and a curve", content: "q 50 0 0 50 0 0 cm /I Do Q 9 9 m 20 50 l 40 9 l S " + at(50, 700, "Text"), want: "[Not shown: a picture, drawn shapes]\n\nText"},
		{
			name: "a filled form", content: at(50, 700, "Name") + at(50, 680, "Smoker") + at(50, 660, "Driver") + at(50, 640, "Plan") + at(50, 620, "Land") + at(50, 600, "Phone"),
			catalog: "/AcroForm << /Fields [5 0 R 7 0 R 8 0 R 9 0 R 11 0 R 12 0 R] >>",
			annotations: []string{
				"<< /FT /Tx /T (n) /TU (Full name) /V <FEFF738B> /Kids [6 0 R] >>", widget(700, "/Parent 5 0 R"),
				widget(680, "/FT /Btn /T (s) /V /Yes /AS /Yes"), widget(660, "/FT /Btn /T (d) /AS /Off"),
				"<< /FT /Btn /Ff 32768 /T (p) /V /gold /Kids [10 0 R] >>", widget(640, "/Parent 9 0 R /AS /gold"),
				widget(620, "/FT /Ch /Ff 131072 /T (l) /V (de) /Opt [[(fr) (France)] [(de) (Germany)]]"), widget(600, "/FT /Tx /T (t) /F 2"),
			},
			want: "Name      [Field Full name: 王]\nSmoker    [Field s: ☑]\nDriver    [Field d: ☐]\nPlan      [Field p: ☑ gold]\n" +
				"Land      [Field l: Germany]\nPhone     [hidden: [Field t: (empty)]]",
		},
		{name: "fields that have lost their form", annotations: []string{widget(700, "/FT /Tx /T (a) /V (9,800)"), widget(680, "/FT /Sig /T (b)")},
			want: "[Field a: 9,800]\n[Field b: not signed]"},
		{
			name: "annotations", content: at(50, 700, "500 400"),
			annotations: []string{
				annotation("FreeText", "/Rect [150 695 250 715] /Contents (Agreed)"), annotation("Text", "/Rect [300 300 320 320] /T (Ann) /Contents (Too\\nhigh)"),
				annotation("StrikeOut", "/Rect [0 0 1 1] /QuadPoints [50 712 67 712 50 695 67 695]"), annotation("Popup", "/Rect [0 0 9 9]"),
				annotation("Link", "/Rect [69 695 90 712] /A << /S /URI /URI (https://example.com) >>"), annotation("Ink", "/Rect [0 0 9 9]"),
			},
			want: "~~500~~ 400         [Typed: Agreed]\n\n[Comment by Ann: Too high]\n[Strike-out on \"500\"]\n[Link on \"400\": https://example.com]\n[Handwriting, not read]",
		},
	}
}

func TestAPageKeepsItsMeaning(t *testing.T) {
	r := open(t, time.Minute)
	for _, c := range drawnPages() {
		text, err := read(t, r, documenttest.Drawn(c.content, c.catalog, c.annotations...))
		if want := "## Page 1\n\n" + c.want + "\n"; err != nil || text != want {
			t.Errorf("%s: got %v\n%s\nwant\n%s", c.name, err, text, want)
		}
	}
	attached := documenttest.Drawn(at(50, 700, "Text"), "/Names << /EmbeddedFiles << /Names [(a) << /F (sums.xlsx) >>] >> >>")
	if text, err := read(t, r, attached); err != nil || !strings.HasPrefix(text, "[Attached file, not shown: sums.xlsx]\n") {
		t.Errorf("an attachment gave %q, %v", text, err)
	}
}

// No page may cause a panic, or turn a few operators into a great deal of text.
func FuzzPage(f *testing.F) {
	for _, c := range drawnPages() {
		f.Add(c.content, strings.Join(c.annotations, ""))
	}
	r := open(f, time.Minute)
	_, _ = read(f, r, documenttest.Drawn("", "", "")) // The fuzzer gives an input ten seconds, in which PDFium may not compile.
	f.Fuzz(func(t *testing.T, content, annotation string) {
		text, _ := read(t, r, documenttest.Drawn(content, "", annotation))
		if size := len(content) + len(annotation); len(text) > 200+300*size {
			t.Errorf("%d bytes gave %d", size, len(text))
		}
	})
}

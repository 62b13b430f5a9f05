// Package officetest tests the office guest in its compiled form, which needs no Rust.
package officetest

import (
	"archive/zip"
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	dt "github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

type parts = map[string]string

// reader converts one file at a time.
type reader struct {
	guest *builtin.Guest
	files threadfiles.Thread
}

var thread = agent.ThreadKey{UserID: "owner", ThreadID: "thread"}

func newReader(t testing.TB) reader {
	o := builtin.Options{DataDir: t.TempDir(), CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)}
	r := reader{files: threadfiles.Store{Dir: o.DataDir}.Of(thread.UserID, thread.ThreadID), guest: builtin.New(o, builtin.Spec{
		Name: "office", Grant: hostfuncs.Grant{Files: hostfuncs.FilesWrite}, Limits: runtime.Limits{Memory: 768 << 20, Timeout: 3 * time.Minute},
	})}
	t.Cleanup(func() { r.guest.Close() })
	if err := r.files.Create(); err != nil {
		t.Fatal(err)
	}
	return r
}

// read gives a file's text, or the guest's reason for refusing it. A guest that crashes fails the test.
func (r reader) read(t testing.TB, extension string, file []byte) (string, error) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(r.files.HostDir(), "in."+extension), file, 0o600); err != nil {
		t.Fatal(err)
	}
	var reply wire.Reply
	request := wire.Convert{Path: wire.UserData + "/in." + extension, Text: wire.UserData + "/.text/out"}
	if err := r.guest.Call(t.Context(), thread, "convert", request, &reply); err != nil {
		t.Fatal(err)
	} else if reply.Error {
		return "", errors.New(reply.Text)
	}
	text, err := os.ReadFile(filepath.Join(r.files.HostDir(), ".text", "out"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text), nil
}

func (r reader) expect(t *testing.T, name, extension string, file []byte, lines ...string) {
	t.Helper()
	want := strings.Join(lines, "\n") + "\n"
	if text, err := r.read(t, extension, file); err != nil || text != want {
		t.Errorf("%s: got %v\n%s\nwant\n%s", name, err, text, want)
	}
}

func TestAFileThatCannotBeReadWholeSaysWhy(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", UncompressedSize64: 200<<20 + 1}); err != nil {
		t.Fatal(err)
	}
	archive.Close()
	rows := func(rows string) []byte {
		return dt.Xlsx([]string{strings.Repeat("x", 1<<20)}, dt.Sheet{Name: "S", Rows: rows})
	}
	r := newReader(t)
	for _, c := range []struct {
		extension, want string
		file            []byte
	}{
		{"docx", "protected by a password", dt.Compound("EncryptedPackage", nil)},
		{"xls", "protected by a password", xls([][]byte{record(0x2F, 0)})},
		{"ods", "protected by a password", dt.Zip(parts{"META-INF/manifest.xml": "<m><encryption-data/></m>", "content.xml": "?"})},
		{"docx", "old format such as .doc", dt.Compound("WordDocument", nil)},
		{"xls", "older than Excel 5", record(0x409, 0, 0x10)},
		{"docx", "over the limit of 200 MiB", bomb.Bytes()},
		{"docx", "over the limit of 256 levels", dt.Docx(strings.Repeat("<w:p>", 100_000), nil)},
		{"xlsx", "over the limit of 64 MiB", rows(strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 65))},
		{"ods", "over the limit of 10 million cells", dt.Ods("", `<table:table><table:table-row table:number-rows-repeated="1000000">`+
			`<table:table-cell table:number-columns-repeated="16000"><text:p>x</text:p></table:table-cell></table:table-row></table:table>`)},
		{"docx", "damaged", dt.Docx(p(run("fine"))+"<w:p>", nil)},
		{"docx", "no Word body", dt.Docx("", parts{"word/document.xml": "<other/>"})},
		{"xlsx", "damaged", rows("<row><c><v>1</v></c></row><row><c><v>a & b</v></c></row>")},
		{"xlsx", "the text of A1 is missing", rows(`<row><c t="s"><v>7</v></c></row>`)},
		{"xlsx", "no sheets", dt.Xlsx(nil)},
		{"xls", "breaks off", dt.XlsStream(0x600, nil, nil)[:60]},
		{"xls", "breaks off", xls(nil)[:2000]},
		{"xls", "form a ring", bytes.Replace(xls(nil), dt.Pack(^uint32(2), ^uint32(1)), dt.Pack(^uint32(2), uint32(1)), 1)},
		{"xlsb", "breaks off", xlsb(dt.XlsbRecord(0, make([]byte, 17)))},
		{"pptx", "slide2.xml is missing", dt.Pptx(parts{"ppt/_rels/presentation.xml.rels": dt.Relations("slide slides/slide2.xml")}, "")},
	} {
		if _, err := r.read(t, c.extension, c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.extension, err, c.want)
		}
	}
}

func TestAFileIsReadByWhatItHolds(t *testing.T) {
	r := newReader(t)
	r.expect(t, "a letter named as a workbook", "xlsx", dt.Docx(p(run("Dear reader")), nil), "Dear reader")
	r.expect(t, "a bank's export", "xls", []byte("<table><tr><td>1</td></tr></table>\n"), "<table><tr><td>1</td></tr></table>")
	r.expect(t, "nothing", "docx", dt.Docx("<w:p/>", nil), "[The document has no text.]")
	r.expect(t, "a part in UTF-16", "docx",
		dt.Docx("", parts{"word/document.xml": string(dt.Pack("\uFEFF<w:document><w:body>" + p(run("茶")) + "</w:body></w:document>"))}), "茶")
	r.expect(t, "macros", "docm", dt.Docx(p(run("a")), parts{
		"word/_rels/document.xml.rels": dt.Relations("vbaProject vbaProject.bin"), "word/vbaProject.bin": "",
	}), "a", "", "[The file has macros, which are not shown.]")
	const depth = 80
	deep := strings.Repeat("<w:tbl><w:tr><w:tc>", depth) + p(run("core")) + strings.Repeat("</w:tc></w:tr></w:tbl>", depth)
	if text, err := r.read(t, "docx", dt.Docx(deep, nil)); err != nil || !strings.Contains(text, "(core)") {
		t.Errorf("nesting just under the limit gave %q, %v", text, err)
	}
}

// No content may crash the guest. Each input is tried as a file, and as the main part of every format.
func FuzzReaders(f *testing.F) {
	for _, c := range bodies {
		f.Add([]byte(c.body))
	}
	for _, seed := range []string{cells, odsTables, shapes, xlsbRows, string(bytes.Join(xlsRecords, nil)), string(xls(xlsGlobals, xlsRecords...))} {
		f.Add([]byte(seed))
	}
	r := newReader(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		content := string(data)
		for extension, file := range map[string][]byte{
			"docx": dt.Docx(content, wordParts), "pptx": dt.Pptx(nil, content), "ods": dt.Ods(odsStyles, content),
			"xlsx": dt.Xlsx([]string{"a"}, dt.Sheet{Name: "S", Rows: content}), "xlsb": xlsb(content),
			"xls": dt.XlsStream(0x600, xlsGlobals, [][]byte{data}), "whole": data, "globals": dt.XlsStream(0x600, [][]byte{data}, nil),
		} {
			if text, err := r.read(t, extension, file); err == nil && text == "" {
				t.Errorf("as %s, it has neither text nor a reason", extension)
			}
		}
	})
}

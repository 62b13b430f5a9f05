package tools_test

import (
	"os"
	"strings"
	"testing"
	"time"

	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

func letter(words string) string {
	return string(documenttest.Docx("<w:p><w:r><w:t>"+words+"</w:t></w:r></w:p>", nil))
}

func workbook(words string) string {
	return string(documenttest.Xlsx([]string{words}, documenttest.Sheet{
		Name: "Q1", Rows: `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="1"><v>45292</v></c></row>`,
	}))
}

func slide(words string) string {
	return string(documenttest.Pptx(nil, "<p:sp><p:txBody><a:p><a:r><a:t>"+words+"</a:t></a:r></a:p></p:txBody></p:sp>"))
}

func TestDocuments(t *testing.T) {
	t.Parallel()
	o := options(t)
	o.FileQuota = 1 << 20
	k := newKit(t, o, tools.Files(o))
	for _, format := range []struct {
		name, text string
		make       func(words string) string
	}{
		{"报告.PDF", "## Page 1\n\n收入 rose\n", func(words string) string { return string(documenttest.PDF(words)) }},
		{"信.docx", "收入 rose\n", letter},
		{"表.xlsx", "## Sheet: Q1\n收入 rose,2024-01-01\n", workbook},
		{"讲.pptx", "## Slide 1\n\n收入 rose\n", slide},
	} {
		path, text, whole := uploads+format.name, uploads+".text/"+format.name+".txt", format.make("收入 rose")
		k.run(t, format.name+" is read and searched as text", func(r rig) {
			r.put(path, whole)
			r.says("grep", args{"path": uploads, "pattern": "rose"}, "(no matches)\n\nThese documents were not searched; give each as the path:\n"+path)
			for _, result := range r.together(call("read_file", args{"path": path}), call("read_file", args{"path": path})) {
				at.Equal(r, result.Text, format.text+"\n[This is the document's text. Other tools can use it at "+text+"]")
			}
			r.holds(text, format.text)
			r.holds(path, whole)
			found := r.gives("grep", args{"path": uploads, "pattern": "rose"})
			at.Contains(r, found, path+":", "收入 rose")
			at.Lacks(r, found, ".text", "not searched")

			r.put(path, format.make("it fell"))
			r.ok(os.Chtimes(r.hostPath(path), time.Time{}, time.Now().Add(time.Hour)))
			at.Contains(r, r.gives("grep", args{"path": path, "pattern": "rose|fell"}), "it fell")

			r.ok(r.files().DeleteUpload(format.name))
			r.refuses("read_file", args{"path": text}, "no such file")
		})
		k.run(t, format.name+" is kept if it is damaged", func(r rig) {
			at.Contains(r, r.gives("read_file", args{"path": r.put(path, whole)}), "rose")
			for i, damaged := range []string{"", "plain text", whole[:len(whole)/8]} {
				r.put(path, damaged)
				r.ok(os.Chtimes(r.hostPath(path), time.Time{}, time.Unix(int64(1e9+i), 0)))
				r.refuses("read_file", args{"path": path}, "the text of "+path+" can't be read: it is damaged, or is not a", "The file is kept")
				r.holds(path, damaged)
			}
		})
		k.run(t, format.name+" has no room for its text", func(r rig) {
			r.put(work+"filler", strings.Repeat("x", int(o.FileQuota)))
			at.Contains(r, r.refuses("read_file", args{"path": r.put(path, whole)}), "the conversation's files")
			r.ok(os.Remove(r.hostPath(work + "filler")))
			at.Contains(r, r.gives("read_file", args{"path": path}), format.text)
		})
		k.run(t, format.name+" has its text written nowhere outside", func(r rig) {
			outside := r.TempDir()
			r.put(path, whole)
			r.ok(os.Symlink(outside, r.hostPath(uploads+".text")))
			r.refuses("read_file", args{"path": path}, "can't be read")
			left, err := os.ReadDir(outside)
			at.Equal(r, []any{len(left), err}, []any{0, nil})
		})
	}
	k.run(t, "a text is made once", func(r rig) {
		path, text := r.put(uploads+"a.docx", letter("first")), uploads+".text/a.docx.txt"
		r.gives("read_file", args{"path": path})
		made, err := os.Stat(r.hostPath(text))
		r.ok(err)
		r.put(text, "as it was kept")
		r.ok(os.Chtimes(r.hostPath(text), time.Time{}, made.ModTime()))
		at.Contains(r, r.gives("read_file", args{"path": path}), "as it was kept")
	})
	k.run(t, "a text that an earlier release made is made again", func(r rig) {
		path, text := r.put(uploads+"a.docx", letter("right")), r.put(uploads+".text/a.docx.txt", "wrong")
		upload, err := os.Stat(r.hostPath(path))
		r.ok(err)
		r.ok(os.Chtimes(r.hostPath(text), time.Time{}, upload.ModTime()))
		at.Contains(r, r.gives("read_file", args{"path": path}), "right")
	})
	k.run(t, "every name of a workbook is read", func(r rig) {
		for _, name := range []string{"a.xlsm", "a.xls", "a.xlsb", "a.ods"} {
			at.Contains(r, r.gives("read_file", args{"path": r.put(uploads+name, workbook("tea"))}), "tea,2024-01-01")
		}
	})
	k.run(t, "what is not converted says why", func(r rig) {
		path := r.put(uploads+"huge.pdf", "")
		r.ok(os.Truncate(r.hostPath(path), 100<<20+1))
		r.refuses("read_file", args{"path": path}, "over the limit of 100 MiB")
		r.refuses("read_file", args{"path": r.put("/mnt/skills/public/a/form.docx", letter("x"))}, "copy it there")
	})
}

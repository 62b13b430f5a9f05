package main

import (
	"net/url"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

func TestUploadedDocumentsAreReadAsTextAndADamagedOneIsKept(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("config.yaml", "models: [{name: demo, use: scripted, script: script.yaml}]")
	d.write("script.yaml", `
replies:
  - tool_calls:
      - {name: read_file, args: {path: /mnt/user-data/uploads/信.docx}}
      - {name: read_file, args: {path: /mnt/user-data/uploads/表.xlsx}}
      - {name: read_file, args: {path: /mnt/user-data/uploads/半封信.docx}}
  - text: Read.
`)
	owner := d.signUp("owner@example.com")
	s := d.serve()
	s.expect(200, owner, "POST /api/threads", `{"thread_id":"t"}`)
	letter := documenttest.Docx("<w:p><w:r><w:t>亲爱的读者</w:t></w:r></w:p>", nil)
	s.upload(owner, "t", map[string][]byte{
		"信.docx": letter, "半封信.docx": letter[:len(letter)/2],
		"表.xlsx": documenttest.Xlsx([]string{"茶"}, documenttest.Sheet{Name: "Stock", Rows: `<row><c t="s"><v>0</v></c><c><v>12</v></c></row>`}),
	})
	state := s.expect(200, owner, "POST /api/threads/t/runs/wait", `{"assistant_id":"lead_agent","input":{"messages":[{"role":"user","content":"Read them."}]}}`)
	expectContains(t, state, "亲爱的读者", `## Sheet: Stock\n茶,12\n`, "半封信.docx can't be read: it is damaged")
	expectLacks(t, state, d.dir)
	expectContains(t, s.expect(200, owner, "GET /api/threads/t/uploads/list", ""), `"count":3`)
	if kept := s.expect(200, owner, "GET /api/threads/t/artifacts/mnt/user-data/uploads/"+url.PathEscape("半封信.docx"), ""); kept != string(letter[:len(letter)/2]) {
		t.Errorf("the damaged file became %q", kept)
	}
}

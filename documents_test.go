package deerflow_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestUploadedDocumentsReachTheModelAsText(t *testing.T) {
	s := newSite(t)
	client := s.open(deerflow.Options{})
	for _, c := range []struct {
		name, want string
		content    []byte
	}{
		{"报告.pdf", "收入 rose", documenttest.PDF("收入 rose")},
		{"letter.docx", "Dear reader", documenttest.Docx("<w:p><w:r><w:t>Dear reader</w:t></w:r></w:p>", nil)},
		{"stock.xlsx", "tea,12", documenttest.Xlsx([]string{"tea"}, documenttest.Sheet{Name: "S", Rows: `<row><c t="s"><v>0</v></c><c><v>12</v></c></row>`})},
		{"cut.pdf", "it is damaged, or is not a PDF file. The file is kept", []byte("%PDF-1.7\n1 0 obj")},
	} {
		files, err := client.Upload("t", s.write(c.name, string(c.content)))
		s.ok(err)
		s.model.Push(modeltest.CallTool("read_file", `{"path":"`+files[0].Path+`"}`))
		sent := s.ask(client, "Read it.", deerflow.WithThread("t"), deerflow.WithFiles(files...))
		s.contains(sent.Last().Text, c.want, true)
		s.contains(string(sent.Body), filepath.Base(filepath.Dir(s.dir)), false)
	}
	kept, err := client.Uploads("t")
	s.ok(err)
	s.equal("uploads", len(kept), 4)
}

func TestUploadsCountTowardTheThreadsQuota(t *testing.T) {
	s := newSite(t)
	s.configure("sandbox: {file_quota: 1MiB}")
	client, path := s.open(deerflow.Options{}), s.write("big", strings.Repeat("x", 600<<10))
	_, err := client.Upload("t", path)
	s.ok(err)
	_, err = client.Upload("t", path)
	s.contains(err, "over their limit of 1.0 MiB", true)
	kept, err := client.Uploads("t")
	s.ok(err)
	s.equal("uploads", len(kept), 1)
}

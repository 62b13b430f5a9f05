package gateway

import (
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

func TestDocumentsArePreviewedOnlyForTheirOwner(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	upload(s.owner, thread, "信.docx", string(documenttest.Docx("<w:p><w:r><w:t>收入 rose</w:t></w:r></w:p>", nil)),
		"a.pdf", string(documenttest.PDF("One", "Two")), "password.xlsx", "not a workbook", "notes.txt", "x").is(200)
	files := thread + "/artifacts/mnt/user-data/uploads/"

	r := s.owner.get(files+"信.docx?view=text").is(200).headers("Content-Security-Policy", "sandbox")
	equal(t, string(r.raw), "收入 rose\n")
	equal(t, string(s.owner.with("Range", "bytes=0-2").get(files+"信.docx?view=text").is(206).raw), "收")
	s.owner.get(files+"a.pdf?view=page&page=2").is(200, "pages", "2", "media_type", "image/png", "runs.0.text", "Two")
	s.owner.get(thread+"/uploads/list").is(200, "count", "4")

	s.owner.get(files+"password.xlsx?view=text").is(422, "code", "document_damaged")
	s.owner.get(files+"notes.txt?view=page&page=1").is(422, "code", "document_damaged")
	for path, status := range map[string]int{
		"a.pdf?view=page&page=3": 404, "a.pdf?view=page": 422, "a.pdf?view=other": 422, "notes.txt?view=text": 400,
		"none.pdf?view=text": 404, "none.pdf?view=page&page=1": 404, "..%2f..%2f..%2fa.pdf?view=text": 400,
	} {
		s.owner.get(files + path).is(status)
	}
	s.other.get(files + "a.pdf?view=page&page=1").is(404)
	s.other.get(files + "信.docx?view=text").is(404)
}

func TestAPreviewsFrameMayFetchNothing(t *testing.T) {
	s := newSite(t)
	policies := s.visitor().get(framesPath + "preview").is(200).header.Values("Content-Security-Policy")
	equal(t, len(policies), 2)
	equal(t, policies[1], frameBootPolicy)
	sources, _, _ := strings.Cut(policies[0], "frame-ancestors")
	equal(t, strings.Count(sources, "http"), 1)
	if !strings.HasPrefix(policies[0], frameSandbox) || !strings.Contains(policies[0], " "+s.url+"/static/preview.js ") {
		t.Error(policies[0])
	}
}

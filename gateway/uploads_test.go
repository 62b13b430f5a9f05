package gateway

import (
	"mime/multipart"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
)

// form encodes pairs of a file's name and its content.
func form(c *client, pairs ...string) (*client, string) {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	for pair := range slices.Chunk(pairs, 2) {
		must(must(w.CreateFormFile("files", pair[0])).Write([]byte(pair[1])))
	}
	must(0, w.Close())
	return c.with("Content-Type", w.FormDataContentType()), body.String()
}

func upload(c *client, thread string, pairs ...string) reply {
	c, body := form(c, pairs...)
	return c.post(thread+"/uploads", body)
}

func TestUploadsWithTheSameNameBothSurvive(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	first := upload(c, thread, "销售 #1?%.csv", "one").is(200, "success", "true", "files.0.path", "/mnt/user-data/uploads/销售 #1?%.csv")
	second := upload(c, thread, `C:\Users\owner\销售 #1?%.csv`, "two", "..", "x").is(200, "success", "false", "skipped_files", `[".."]`)

	equal(t, string(c.get(first.at("files.0.artifact_url")).is(200).raw), "one")
	equal(t, string(c.with("Range", "bytes=1-").get(second.at("files.0.artifact_url")).is(206).raw), "wo")
	c.get(thread+"/uploads/list").is(200, "count", "2")

	name := thread + "/uploads/" + filepath.Base(first.at("files.0.artifact_url"))
	c.do("DELETE", name, "").is(200)
	c.do("DELETE", name, "").is(404)
	c.get(first.at("files.0.artifact_url")).is(404)
}

func TestABadUploadKeepsNothing(t *testing.T) {
	s := newSite(t, func(s *site) {
		limits := &s.app.Config.Uploads
		limits.MaxFiles, limits.MaxFileSize, limits.MaxTotalSize = 2, 4, 6
	})
	c, thread := s.owner, s.owner.thread("t")
	upload(c, thread, "a", "1", "b", "12345").refused(413, "4 bytes")
	upload(c, thread, "a", "1234", "b", "1234").refused(413, "6 bytes")
	upload(c, thread, "a", "", "b", "", "c", "").refused(413, "2 files")
	upload(c, thread).refused(422, "multipart")
	c.post(thread+"/uploads", "{}").refused(422, "multipart")
	sender, body := form(c, "a", "1", "b", "1234")
	sender.post(thread+"/uploads", body[:strings.Index(body, "1234\r\n")+2]).is(400)
	c.get(thread+"/uploads/list").is(200, "files", "[]")
}

func TestNothingOutsideAThreadsFolderIsReadOrWritten(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	files, outside := s.files(agent.ThreadKey{UserID: "owner", ThreadID: "t"}), filepath.Join(t.TempDir(), "marker")
	must(0, os.WriteFile(outside, []byte("untouched"), 0o600))
	must(0, files.Create())
	must(0, os.Symlink(outside, filepath.Join(files.HostDir(), "uploads", "link.txt")))

	upload(c, thread, "link.txt", "overwritten").is(200, "files.0.filename", "link_1.txt")
	for _, path := range []string{"mnt/user-data/uploads/link.txt", "mnt/user-data/%2e%2e/%2e%2e/deerflow.db", "mnt/user-data/uploads", outside[1:]} {
		if r := c.get(thread + "/artifacts/" + path).is(400); strings.Contains(string(r.raw), s.dir) {
			t.Errorf("the error names the data folder: %s", r.raw)
		}
	}
	equal(t, string(must(os.ReadFile(outside))), "untouched")
}

func TestArtifactsCannotRunOnTheServersOrigin(t *testing.T) {
	s := newSite(t)
	c, thread := s.owner, s.owner.thread("t")
	files := s.files(agent.ThreadKey{UserID: "owner", ThreadID: "t"})
	get := func(name, query string) reply {
		must(0, files.WriteFile(t.Context(), "/mnt/user-data/outputs/"+name, []byte("<html><script>document.title='ran'</script>")))
		return c.get(thread+"/artifacts/mnt/user-data/outputs/"+name+query).is(200).
			headers("Content-Security-Policy", "sandbox", "X-Content-Type-Options", "nosniff")
	}
	for _, name := range []string{"a.html", "b.HTM", "c.xhtml", "d.svg", "e.xml", "bare"} {
		get(name, "").headers("Content-Disposition", "attachment; filename*=UTF-8''"+name)
	}
	get("f.js", "").headers("Content-Type", "text/plain; charset=utf-8")
	get("g.png", "").headers("Content-Type", "image/png", "Content-Disposition", "inline; filename*=UTF-8''g.png")
	get("图=1.png", "?download=true").headers("Content-Disposition", "attachment; filename*=UTF-8''%E5%9B%BE%3D1.png")
}

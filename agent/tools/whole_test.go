package tools_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

// chained gives the agent the middleware that also previews long results.
func (r rig) chained() rig {
	r.agent.Middleware = []agent.Middleware{middleware.Sandbox(r.DataDir, middleware.SandboxOptions{})}
	return r
}

func TestLongOutputOfBashIsSavedWhole(t *testing.T) {
	t.Parallel()
	var numbers strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&numbers, i+1)
	}
	providers := []string{"wasm"}
	if _, err := exec.LookPath("seq"); err == nil {
		providers = append(providers, "host")
	}
	for _, provider := range providers {
		o := options(t)
		set, err := tools.Bash(o, tools.BashOptions{Provider: provider})
		if err != nil {
			t.Fatal(err)
		}
		newKit(t, o, set).run(t, provider, func(r rig) {
			for range 2 { // without the middleware, and then with it
				preview := r.gives("bash", args{"command": "seq 100000; exit 3"})
				_, saved := r.saved(preview)
				at.Equal(r, saved == numbers.String()+"\nExit Code: 3" && len(preview) < 4000, true)
				at.Contains(r, preview, "1\n2\n3\n", "100000\n\nExit Code: 3")
				r.chained()
			}
			// These are the bytes that grow most on their way.
			result := r.together(call("bash", args{"command": `s=$(printf '\001\377%.0s' $(seq 5000)); while :; do printf %s "$s"; done`}))[0]
			_, saved := r.saved(result.Text)
			at.Equal(r, strings.Count(saved, "\x01\uFFFD"), 8<<20)
			at.Contains(r, result.Text, "limit of 16 MiB of output")
		})
	}
}

func fetchingLongPages(t *testing.T) {
	var markup, whole strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&markup, "<p>鹿 number %d</p>", i)
		fmt.Fprintf(&whole, "鹿 number %d\n\n", i)
	}
	text := strings.TrimSpace(whole.String())
	site := serve(t, map[string]http.HandlerFunc{"/": page("text/html", markup.String())})
	w := tools.WebOptions{PrivateHosts: []string{strings.TrimPrefix(site, "http://")}}
	for configured, want := range map[int]int{0: 12_000, 200: 200, 50_000: 50_000} {
		w.MaxChars = configured
		r := webRig(t, tools.WebFetch, w).chained()
		preview := r.gives("web_fetch", args{"url": site})
		path, saved := r.saved(preview)
		shown, note, _ := strings.Cut(preview, "\n\n[Truncated")
		at.Equal(t, saved == text && len([]rune(shown)) == want, true)

		var line, char int
		_, err := fmt.Sscanf(note[strings.Index(note, "start_line"):], "start_line=%d, start_char=%d", &line, &char)
		r.ok(err)
		at.Equal(t, shown+newKit(t, r.Options, tools.Files(r.Options)).rig(t).readOn(path, line, char) == text, true)
	}
	w.MaxChars = 100_000
	webRig(t, tools.WebFetch, w).chained().says("web_fetch", args{"url": site}, text)
}

func fetchingDocuments(t *testing.T) {
	pdf, docx := string(documenttest.PDF("Sales rose")), string(documenttest.Docx("<w:p><w:r><w:t>Sales rose</w:t></w:r></w:p>", nil))
	site := serve(t, map[string]http.HandlerFunc{
		"/paper":       page("application/pdf", pdf),
		"/mislabelled": page("text/html", pdf),
		"/letter.DOCX": page("application/octet-stream", docx),
		"/letter":      page("application/vnd.openxmlformats-officedocument.wordprocessingml.document", docx),
		"/download": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename*=UTF-8''..%2F%E4%BF%A1.docx`)
			page("application/zip", docx)(w, r)
		},
		"/archive.zip": page("application/zip", docx),
		"/damaged":     page("application/pdf", pdf[:20]),
	})
	r := webRig(t, tools.WebFetch, tools.WebOptions{PrivateHosts: []string{strings.TrimPrefix(site, "http://")}})
	for path, file := range map[string]string{"/paper": pdf, "/mislabelled": pdf, "/letter.DOCX": docx, "/letter": docx, "/download": docx} {
		note, text, _ := strings.Cut(r.gives("web_fetch", args{"url": site + path}), "]")
		at.Contains(t, text, "Sales rose")
		r.holds(note[strings.Index(note, work+".tool-results/"):], file)
	}
	r.refuses("web_fetch", args{"url": site + "/archive.zip"}, "application/zip")
	r.refuses("web_fetch", args{"url": site + "/damaged"}, "can't be read")
}

package tools_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/tools"
)

type opener func(tools.Options, tools.WebOptions) (*tools.Set, error)

func webRig(t *testing.T, open opener, w tools.WebOptions) rig {
	t.Helper()
	o := options(t)
	w.TrustedHosts = []string{"*"}
	set, err := open(o, w)
	if err != nil {
		t.Fatal(err)
	}
	return newKit(t, o, set).rig(t)
}

// providers runs a test on the stand-in of each.
func providers(t *testing.T, open opener, names string, test func(r rig, provider string)) {
	standIns := map[string]func(*testing.T) string{"tavily": tavily, "firecrawl": firecrawl, "jina": jina, "searxng": searxng}
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			w := tools.WebOptions{Provider: name, BaseURL: standIns[name](t) + "/"}
			if name != "searxng" {
				w.APIKey = apiKey
			}
			test(webRig(t, open, w), name)
		})
	}
}

// The tests of the web guest run one after another, so that it is compiled once.
func TestWebTools(t *testing.T) {
	t.Parallel()
	t.Run("web_search", func(t *testing.T) { providers(t, tools.WebSearch, "tavily firecrawl jina searxng", searching) })
	t.Run("image_search", func(t *testing.T) { providers(t, tools.ImageSearch, "tavily firecrawl searxng", searchingImages) })
	t.Run("web_fetch", func(t *testing.T) { providers(t, tools.WebFetch, "tavily firecrawl jina", fetchingThrough) })
	t.Run("web_fetch with no provider", fetchingDirectly)
	t.Run("web_fetch saves a long page whole", fetchingLongPages)
	t.Run("web_fetch reads documents", fetchingDocuments)
	t.Run("web_fetch is for public addresses", onlyPublicAddresses)
	t.Run("a provider's failure is told without the key", providerFailures)
}

func searching(r rig, provider string) {
	r.says("web_search", args{"query": `茶 & "a=b" {{secret:api_key}}`, "max_results": 1},
		`[{"title":"茶 & \"a=b\" {{secret:api_key}} 1","url":"https://example.com/1?a&b","content":"About 1"}]`)
	at.Equal(r, strings.Count(r.gives("web_search", args{"query": strings.Repeat("长", 400)}), `"url"`), 5)
	at.Equal(r, strings.Count(r.gives("web_search", args{"query": "q", "max_results": 99}), `"url"`), 20)
	r.says("web_search", args{"query": "nothing"}, "[]")
	r.refuses("web_search", args{"query": ""}, "invalid arguments")
	if provider == "searxng" {
		r.refuses("web_search", args{"query": "blocked"}, "duckduckgo CAPTCHA")
	}
}

func searchingImages(r rig, provider string) {
	r.says("image_search", args{"query": "deer", "max_results": 1, "type_image": "line"},
		`[{"title":"deer line drawing 1","image_url":"https://example.com/1?a&b","thumbnail_url":"https://example.com/1?a&b"}]`)
	r.says("image_search", args{"query": "nothing"}, "[]")
	found := r.gives("image_search", args{"query": "deer", "max_results": 2, "size": "Large", "layout": "Tall"})
	at.Equal(r, strings.Count(found, `"title"`), 2)
	if provider != "tavily" { // which gives no dimensions
		at.Contains(r, found, `"deer 3"`, `"deer 6"`)
	}
}

func fetchingThrough(r rig, _ string) {
	r.says("web_fetch", args{"url": "https://example.com/a b?c=d#e"}, "# Title\n\nText of https://example.com/a%20b?c=d#e")
	r.refuses("web_fetch", args{"url": "https://example.com/missing"}, "404")
}

func page(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

func redirect(to string) http.HandlerFunc {
	return http.RedirectHandler(to, http.StatusFound).ServeHTTP
}

func fetchingDirectly(t *testing.T) {
	prose := strings.Repeat("Deer graze at dawn, and rest in the shade by day. ", 15)
	var reached atomic.Bool
	unlisted := serve(t, map[string]http.HandlerFunc{"/": func(http.ResponseWriter, *http.Request) { reached.Store(true) }})
	site := serve(t, map[string]http.HandlerFunc{
		"/moved": redirect("/wiki/deer"),
		"/wiki/deer": page("text/html", `<title>On deer</title><script>track()</script><nav><a href="/">Sign in</a></nav><article><h2>Habits</h2><p>`+prose+
			`See <a href="elk">the <b>elk</b></a>.<img src="data:image/png;base64,`+strings.Repeat("A", 9000)+`"></p>`+
			`<table><tr><th>Kind<th>Kg<tr><td>Roe<td>25</table></article>`),
		"/gbk":    page("text/html", "<meta charset=gbk><p>\xc2\xb9\xc8\xba</p>"),
		"/late":   page("text/html", "<!--"+strings.Repeat(" ", 2000)+"--><p>鹿群</p>"),
		"/json":   page("application/json", "\uFEFF"+`{"a":"<b>"}`),
		"/marks":  page("text/html", "10<sup>6</sup> <del>$30</del> $25"),
		"/csv":    page("application/vnd.ms-excel", "a,b\n"),
		"/app":    page("text/html", `<div id="root"></div><script>render()</script>`),
		"/image":  page("image/png", "\x89PNG"),
		"/huge":   page("text/plain", strings.Repeat("x", 8<<20+1)),
		"/inward": redirect(unlisted),
	})
	r := webRig(t, tools.WebFetch, tools.WebOptions{PrivateHosts: []string{strings.TrimPrefix(site, "http://")}})
	fetch := func(path string) args { return args{"url": site + path} }

	article := r.gives("web_fetch", fetch("/moved"))
	at.Contains(t, article, "# On deer\n", "## Habits\n", prose, "[the **elk**]("+site+"/wiki/elk)", "| Roe | 25 |")
	at.Lacks(t, article, "track()", "base64")
	at.Contains(t, article, "| Roe | 25 |\n\n[The rest of the page: navigation, side bars and the like]\n\n[Sign in]("+site+"/)")
	r.says("web_fetch", fetch("/marks"), "10^6 ~~$30~~ $25")
	r.says("web_fetch", fetch("/csv"), "a,b")
	r.says("web_fetch", fetch("/gbk"), "鹿群")
	r.says("web_fetch", fetch("/late"), "鹿群")
	r.says("web_fetch", fetch("/json"), `{"a":"<b>"}`)

	r.refuses("web_fetch", fetch("/app"), "JavaScript")
	r.refuses("web_fetch", fetch("/image"), "image/png")
	r.refuses("web_fetch", fetch("/huge"), "8 MiB")
	r.refuses("web_fetch", fetch("/none"), "status 404")
	r.refuses("web_fetch", args{"url": "notes.txt"}, "starts with http")
	r.refuses("web_fetch", fetch("/inward"), "only public addresses")
	at.Equal(t, reached.Load(), false)
}

func onlyPublicAddresses(t *testing.T) {
	var reached atomic.Bool
	local := serve(t, map[string]http.HandlerFunc{"/": func(http.ResponseWriter, *http.Request) { reached.Store(true) }})
	r := webRig(t, tools.WebFetch, tools.WebOptions{})
	r.refuses("web_fetch", args{"url": local}, "only public addresses")
	r.refuses("web_fetch", args{"url": strings.Replace(local, "127.0.0.1", "localhost", 1)}, "only public addresses")
	at.Equal(t, reached.Load(), false)
}

func providerFailures(t *testing.T) {
	search := args{"query": "q"}
	const wrong = "sk-wrong-0123456789"
	at.Lacks(t, webRig(t, tools.WebSearch, tools.WebOptions{Provider: "tavily", BaseURL: tavily(t), APIKey: wrong}).
		refuses("web_search", search, "tavily answered with the status 401", "Unauthorized: Bearer"), wrong)
	webRig(t, tools.WebSearch, tools.WebOptions{Provider: "searxng", BaseURL: searxng(t) + "/html-only"}).
		refuses("web_search", search, "add json to search.formats")

	var reached atomic.Bool
	elsewhere := serve(t, map[string]http.HandlerFunc{"/": func(http.ResponseWriter, *http.Request) { reached.Store(true) }})
	faulty := serve(t, map[string]http.HandlerFunc{"/": func(w http.ResponseWriter, r *http.Request) {
		switch r.FormValue("q") {
		case "redirect":
			redirect(elsewhere)(w, r)
		case "hang":
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "<!DOCTYPE html>")
		}
	}})
	w := tools.WebOptions{Provider: "searxng", BaseURL: faulty, APIKey: apiKey}
	r := webRig(t, tools.WebSearch, w)
	r.refuses("web_search", search, "base_url may be wrong")
	r.refuses("web_search", args{"query": "redirect"}, "denied")
	at.Equal(t, reached.Load(), false)
	w.Timeout = 50 * time.Millisecond
	webRig(t, tools.WebSearch, w).refuses("web_search", args{"query": "hang"}, "timed out")
}

func TestAWebToolNeedsAUsableProvider(t *testing.T) {
	for _, c := range []struct {
		open opener
		w    tools.WebOptions
		want string
	}{
		{tools.WebSearch, tools.WebOptions{}, "web_search can't use"},
		{tools.ImageSearch, tools.WebOptions{Provider: "jina", APIKey: apiKey}, `can't use the provider "jina"`},
		{tools.WebSearch, tools.WebOptions{Provider: "jina"}, "needs an api_key"},
		{tools.WebSearch, tools.WebOptions{Provider: "searxng"}, "needs a base_url"},
		{tools.WebFetch, tools.WebOptions{Provider: "jina"}, "<nil>"},
	} {
		_, err := c.open(tools.Options{}, c.w)
		at.Contains(t, fmt.Sprint(err), c.want)
	}
}

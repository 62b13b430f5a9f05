package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAFrameLoadsItsPluginsCodeWithNoCredentials(t *testing.T) {
	s := newSite(t).load(pages(t, "pages"), notes(t, true))
	listed := s.owner.get("/api/plugins")
	entry := listed.at("0.frame.entry")
	assets := s.url + strings.TrimSuffix(entry, "ui/index.mjs")

	s.visitor().get(listed.at("0.frame.document")).is(200).headers("Content-Security-Policy",
		"sandbox allow-scripts allow-forms allow-modals allow-downloads; default-src 'none'; "+
			"form-action 'none'; base-uri 'none'; "+
			"script-src "+frameBootHash+" "+s.url+"/static/frame.js "+assets+" blob: 'wasm-unsafe-eval'; style-src "+assets+" 'unsafe-inline'; "+
			"img-src "+assets+" data: blob:; font-src "+assets+" data: blob:; connect-src "+assets+"; frame-ancestors 'self' "+s.url)
	r := s.visitor().get(entry).is(200).headers(
		"Access-Control-Allow-Origin", "null", "Access-Control-Allow-Credentials", "true", "Content-Security-Policy", "sandbox")
	equal(t, string(r.raw), "export default {};")
	equal(t, string(s.visitor().get(listed.at("1.frame.entry")).is(200).raw), string(s.owner.get(listed.at("1.entry")).raw))

	for _, path := range []string{"/api/plugins", listed.at("0.entry"), listed.at("0.frame.document"), "/static/frame.js"} {
		s.owner.with("Origin", "null").get(path).is(200).headers("Access-Control-Allow-Origin", "")
	}
}

func TestAFrameTokenIsForOneRevisionOfOnePluginForAWhile(t *testing.T) {
	source := pages(t, "pages")
	s := newSite(t).load(source, notes(t, true))
	plugin, _ := s.app.Registry.Plugin("pages")
	key, declared := must(s.store.Secret(t.Context(), frameKeyName)), plugin.Contribution()
	refused := func(paths ...string) {
		t.Helper()
		for _, path := range paths {
			s.owner.get(path).is(404, "detail", "Plugin asset unavailable; reload the page.")
		}
	}

	// Any gateway with the same store takes it, for as long as the session that got it may last.
	good := frameFor(key, declared, time.Now().Add(time.Minute))
	s.visitor().get(good.Document).is(200)
	expired := frameFor(key, declared, time.Now().Add(-24*time.Hour))
	foreign := frameFor([]byte("another site's key"), declared, time.Now())
	refused(expired.Document, expired.Entry, foreign.Document, foreign.Entry,
		strings.Replace(expired.Document, "/pages/", "/pages/9", 1),
		strings.Replace(good.Document, "/pages/", "/acme.notes/", 1),
		strings.Replace(good.Entry, "index.mjs", "unlisted.mjs", 1))

	must(0, os.WriteFile(filepath.Join(source.Path, "ui/icon.svg"), []byte("<svg></svg>"), 0o600))
	s.load(source)
	refused(good.Document, good.Entry)
}

func TestOnlyAnIsolatedModuleHasAFrame(t *testing.T) {
	trusted := notes(t, true)
	trusted.TrustedUI = true
	newSite(t).load(trusted).owner.get("/api/plugins").is(200, "0.frame", "null", "0.version", "1.0.0", "0.permissions", "{}")
}

package gateway

import (
	"net/url"
	"strings"
	"testing"
)

func TestTheWorkspaceAndItsFramesFollowThePathPrefix(t *testing.T) {
	const public = "https://example.com/tools/deerflow"
	s := newSite(t, func(s *site) { s.edge().URL = must(url.Parse(public)) }).load(pages(t, "pages"))
	for path, want := range map[string][2]string{
		"/workspace/chats/x": {`<base href="/tools/deerflow/"`, "; frame-src " + s.url + "/tools/deerflow/api/plugin-frames/"},
		s.owner.get("/api/plugins").at("0.frame.document"): {
			`src="/tools/deerflow/static/frame.js"`, "; connect-src " + s.url + "/tools/deerflow/api/plugin-assets/pages/",
		},
	} {
		r := s.visitor().get(path).is(200)
		if policy := r.header.Get("Content-Security-Policy"); !strings.Contains(string(r.raw), want[0]) || !strings.Contains(policy, want[1]) {
			t.Errorf("%s lacks one of %q:\n%s\n%s", path, want, policy, r.raw)
		}
	}
}

func TestWithoutDevNoBuildsAreWatched(t *testing.T) {
	newSite(t).owner.get("/api/plugin-builds").is(200, "watching", "false", "failures", "[]")
}

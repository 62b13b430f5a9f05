package lint

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

var writesHTML = regexp.MustCompile(`\b(?:(innerHTML|outerHTML|srcdoc)(?: \+?=|:) (` + fixedText + `(?:[;,)]|\s+\}))?` +
	`|(insertAdjacentHTML|setHTMLUnsafe|createContextualFragment|document\.write(?:ln)?)\()`)

// fixedText is a string into which nothing is put.
const fixedText = `(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`$\\\\]*`)"

func (b browser) markup(s *script) {
	for m := range s.findAll(writesHTML) {
		if isFixed := m.groups[2] != ""; !isFixed {
			b.warn(ruleInnerHTML, b.at(m.file, m.line),
				"%s would run a script hidden in a user's or a model's text; use textContent and createElement", m.groups[1]+m.groups[3])
		}
	}
}

var (
	// request takes the start of the URL, past a base such as location.origin.
	request = regexp.MustCompile(`\b(?:(?:fetch|sendBeacon|EventSource|WebSocket|Request)\(|open\("(?i:get|head|post|put|patch|delete)", )\s*(?:new URL\()?` +
		`([\w$.]+ \+ )?(` + literal + `|` + identifier + `[,)])(, import\.meta\.url)?`)
	afterBase = regexp.MustCompile(`^(\$\{[^}]*\})?/api/`)
	ownAsset  = regexp.MustCompile(`\bURL\(\s*"([^"\n]*)",\s*import\.meta\.url`)
)

func (b browser) requests(s *script) {
	for m := range s.findAll(request) {
		target, hasBase := strings.Trim(s.value(strings.TrimRight(m.groups[2], ",)")), "\"`"), m.groups[1] != ""
		switch at := b.at(m.file, m.line); {
		case m.groups[3] != "": // an asset
		case afterBase.MatchString(target), !hasBase && strings.HasPrefix(target, "/") && !namesHost(target):
			b.warn(ruleGatewayFetch, at, "an isolated page cannot reach %.120q, and has no session; declare an action, and use callBackend", target)
		case !hasBase && namesHost(target):
			b.warn(ruleAbsoluteImport, at, "an isolated page cannot reach %.120q; make the request in an action, with the http permission", target)
		}
	}
	for m := range s.findAll(ownAsset) {
		if target := m.groups[1]; !strings.HasSuffix(target, "/") && strings.Trim(target, ".") != "" { // else it is a folder
			b.reference(m.file, reference{url: target, line: m.line})
		}
	}
}

var hostPrefix = regexp.MustCompile(`^(?i:https?:|wss?:)?//`)

func namesHost(target string) bool { return hostPrefix.MatchString(target) }

// reference resolves a URL as a browser would, from the file that holds it.
func (b browser) reference(from string, ref reference) {
	at := b.at(from, ref.line)
	if !ref.isImport && (strings.HasPrefix(ref.url, "data:") || strings.HasPrefix(ref.url, "#")) {
		return
	}
	target, err := url.Parse(ref.url)
	if err != nil {
		target = &url.URL{Path: ref.url}
	}
	name := path.Join(path.Dir(from), target.Path)
	_, listed := b.files[name]
	switch {
	case target.Scheme != "" || strings.HasPrefix(ref.url, "/"):
		b.warn(ruleAbsoluteImport, at, "an isolated page can load only the plugin's own files, not %.120q; ship the file, and use a relative URL", ref.url)
	case ref.isImport && !strings.HasPrefix(ref.url, "./") && !strings.HasPrefix(ref.url, "../"):
		b.warn(ruleBareImport, at, "%.120q names a package, and the host serves none; bundle it in, or begin a file's path with ./", ref.url)
	case b.inline != nil:
		b.warn(ruleUnlistedImport, at, "inline code has no files beside it, so %.120q cannot load; ship files listed in ui_manifest.json", ref.url)
	case !listed:
		b.warn(ruleUnlistedImport, at, "%.120q means %.120q; list that in the manifest, or correct the path", ref.url, name)
	}
}

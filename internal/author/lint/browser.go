package lint

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	javaScript = "text/javascript"
	styleSheet = "text/css"

	// inlineName stands for the inline module, which is no file.
	inlineName = "frontend.code"
)

// browser checks the code that a plugin gives to the page.
type browser struct {
	*Report
	files  map[string]bundle.Asset
	inline *spot // where the declaration has the code, if it does
}

func (r *Report) browserCode(ctx context.Context) error {
	f := r.found.Contribution.Frontend
	if f == nil {
		return nil
	}
	b, entry := browser{Report: r, files: f.Files}, f.Entry
	if f.Transport == bundle.Inline {
		b.inline, entry = new(r.declared(inlineName)), inlineName
		b.files = map[string]bundle.Asset{inlineName: {MediaType: javaScript, Data: f.Code}}
	}
	deep, err := tooDeep(ctx, b.files)
	if err != nil {
		return err
	} else if deep != "" {
		b.warn(ruleScriptSyntax, b.at(deep, 1), "it is nested thousands of levels deep, so no script or style sheet was checked; flatten it")
	}
	parsed := deep == ""
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if deep == "" && isCode(b.files[name]) {
			parsed = b.code(name) && parsed
		}
		b.disclosures(name)
	}
	if parsed && b.files[entry].MediaType == javaScript && b.files[entry].Data != nil {
		b.defaultExport(entry, f.Module)
	}
	return nil
}

func isCode(a bundle.Asset) bool { return a.MediaType == javaScript || a.MediaType == styleSheet }

func (b browser) at(name string, line int) spot {
	switch name = path.Join(b.found.Contribution.Frontend.Root, name); {
	case b.inline != nil:
		return spot{b.inline.file, b.inline.line, fmt.Sprintf("%s, line %d", b.inline.place, line)}
	case line == 0:
		return spot{name, 0, name}
	}
	return spot{name, line, fmt.Sprintf("%s:%d", name, line)}
}

// code reports whether a script or a style sheet parses.
func (b browser) code(name string) bool {
	if b.files[name].MediaType == javaScript {
		s, failure := reprint(name, b.files[name].Data)
		if failure != nil {
			b.warn(ruleScriptSyntax, b.at(name, lineOf(*failure)), "%.200s; ship plain JavaScript, with no JSX or types", failure.Text)
			return false
		}
		b.markup(s)
		b.requests(s)
	}
	for _, ref := range references(name, b.files[name]) {
		b.reference(name, ref)
	}
	return true
}

// keyLike matches the forms that large providers give their keys, and a long
// random string under a telling name.
var keyLike = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----` +
	`|\b((?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|tvly-)[\w-]{20,}|AIza[\w-]{35}|A[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})` +
	"|(?i:(?:api[_-]?key|secret(?:[_-]?key)?|token|password)[\"']?\\s*[:=]\\s*[\"'`]|bearer )([\\w+/=-]{20,})")

var inlineSourceMap = regexp.MustCompile(`[/*][#@] sourceMappingURL=data:[\w/;=-]+,\S{16}`)

// disclosures finds what the author may not mean every signed-in user to read.
func (b browser) disclosures(name string) {
	asset := b.files[name]
	if path.Ext(name) == ".map" {
		b.warn(ruleSourceMap, b.at(name, 0), "any signed-in user can read your sources in it; remove it from the manifest")
	}
	if !slices.Contains([]string{javaScript, styleSheet, "application/json", "image/svg+xml"}, asset.MediaType) {
		return
	}
	line, counted := 1, 0
	for _, match := range keyLike.FindAllSubmatchIndex(asset.Data, 20*maxPerRule) {
		start := max(match[0], match[4])
		line, counted = line+bytes.Count(asset.Data[counted:start], []byte("\n")), start
		// A name such as sk-spinner-double-bounce has no digit.
		if key := string(asset.Data[start:match[1]]); strings.ContainsAny(key, "0123456789") || strings.HasPrefix(key, "-----") {
			b.warn(ruleAssetSecret, b.at(name, line), "any signed-in user can read %.4s…; revoke it, and make the request in a handler, with a granted secret", key)
		}
	}
	if match := inlineSourceMap.FindIndex(asset.Data); match != nil {
		line := 1 + bytes.Count(asset.Data[:match[0]], []byte("\n"))
		b.warn(ruleSourceMap, b.at(name, line), "any signed-in user can read your sources in it; build with no source map")
	}
}

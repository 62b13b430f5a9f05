package lint

import (
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// These are the workspace's rules for a page, in gateway/web/src/plugins/describe.ts.
const maxSurfaces = 16

var (
	surfaceKeys = []struct {
		key, must string
		valid     *regexp.Regexp // for a literal
	}{
		{"id", "match [a-z][a-z0-9-]{0,63}", regexp.MustCompile(`^"[a-z][a-z0-9-]{0,63}"$`)},
		{"slot", `be "page"`, regexp.MustCompile(`^"page"$`)},
		{"title", "be a text that is not blank", regexp.MustCompile(`^"\s*[^\s"]`)},
		{"mount", "be a function", regexp.MustCompile(`^$`)},
	}
	navigationLabel = regexp.MustCompile(`^"\s*[^\s"]`)
	wrapped         = regexp.MustCompile(`^(?:/\* @__PURE__ \*/ )?[\w$.]+\(`)
)

// exported gives the members of the default export, and whether they pass through a function, which may add to them.
func (s *script) exported(export span) (members map[string]span, isWrapped bool) {
	wrapper := wrapped.FindString(s.textOf(export))
	if wrapper != "" {
		arguments := s.members(export.from + len(wrapper) - 1)
		if len(arguments) != 1 {
			return nil, true
		}
		export = arguments[0]
	}
	members, _ = s.object(export)
	return members, wrapper != ""
}

func (s *script) isAsync(function span) bool {
	return strings.HasPrefix(s.textOf(s.resolve(function)), "async ") || strings.Contains(s.text, "\nasync function "+s.textOf(function)+"(")
}

// surfaces holds the pages of the default export to the workspace's rules, as far as they are literals.
func (b browser) surfaces(s *script, pages []span, isWrapped bool) {
	refuse := func(at span, fix string, args ...any) {
		t, _ := s.tokenAt(at.from)
		b.warn(ruleSurface, b.at(s.files[t.file], t.line), fix, args...)
	}
	if len(pages) > maxSurfaces {
		refuse(pages[maxSurfaces], "a module may have %d surfaces", maxSurfaces)
		return
	}
	ids := map[string]bool{}
	for _, page := range pages {
		values, whole := s.object(page)
		for _, rule := range surfaceKeys {
			value, has := values[rule.key]
			if text := s.literalOf(value); text != "" && !rule.valid.MatchString(text) {
				refuse(value, "its %s is %.120s, and must %s", rule.key, text, rule.must)
			} else if !has && whole && !isWrapped && !strings.Contains(s.text, "."+rule.key+" = ") {
				refuse(s.resolve(page), "it has no %s, which must %s", rule.key, rule.must)
			}
		}
		id := s.literalOf(values["id"])
		if id != "" && ids[id] {
			refuse(values["id"], "another surface has the id %.120s", id)
		}
		ids[id] = true
		if mount := values["mount"]; s.isAsync(mount) {
			refuse(mount, "its mount is async; start the work in it, and return {dispose} at once")
		}
		navigation, whole := s.object(values["navigation"])
		label, has := navigation["label"]
		if text := s.literalOf(label); whole && !has || text != "" && !navigationLabel.MatchString(text) {
			refuse(values["navigation"], "its navigation must have a label that is not blank")
		}
	}
}

// toolViews does the same for the views of tools' results.
func (b browser) toolViews(s *script, views []span, isWrapped bool) {
	refuse := func(at span, fix string, args ...any) {
		t, _ := s.tokenAt(at.from)
		b.warn(ruleToolView, b.at(s.files[t.file], t.line), fix, args...)
	}
	drawn := map[string]bool{}
	for _, view := range views {
		values, whole := s.object(view)
		for _, key := range []string{"tool", "mount"} {
			if _, has := values[key]; !has && whole && !isWrapped && !strings.Contains(s.text, "."+key+" = ") {
				refuse(s.resolve(view), "it has no %s; write {tool: \"NAME\", mount(root, context) {…}}", key)
			}
		}
		switch tool := s.literalOf(values["tool"]); {
		case tool == "":
		case b.found.Contribution.Handler(bundle.Tool, strings.Trim(tool, `"`)) == nil:
			refuse(values["tool"], "the plugin declares no tool %.120s; write a tool's name as the declaration has it", tool)
		case drawn[tool]:
			refuse(values["tool"], "another view is for the tool %.120s", tool)
		default:
			drawn[tool] = true
		}
		if mount := values["mount"]; s.isAsync(mount) {
			refuse(mount, "its mount is async; draw at once, from context.result")
		}
	}
}

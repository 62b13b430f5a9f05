package lint

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	exportsDefault = regexp.MustCompile(`(?m)^  (` + identifier + `) as default,?$`)
	definition     = regexp.MustCompile(`(?m)^(?:var|let|const) (` + identifier + `) = (?:(` + identifier + `);$)?`)
	nextStatement  = regexp.MustCompile(`\n[^\s})\]]`)
)

// defaultExport compares the entry's default export with what the host will require
// of it. It warns only where the code leaves no doubt.
func (b browser) defaultExport(entry, module string) {
	s := link(entry, b.files)
	if s == nil {
		return
	}
	exported := exportsDefault.FindStringSubmatch(s.text[max(0, strings.LastIndex(s.text, "\nexport {")):])
	if exported == nil {
		if !strings.Contains(s.text, "\nexport default ") { // as esbuild prints CommonJS
			b.warn(ruleModuleMismatch, b.at(entry, 1), "it has none; add: export default {apiVersion: 1, module: %q}", module)
		}
		return
	}
	from, to := s.definitionOf(exported[1])
	b.property(s, from, to, entry, "apiVersion", "1")
	b.property(s, from, to, entry, "module", strconv.Quote(module))
	members, isWrapped := s.exported(span{from, to})
	b.surfaces(s, s.list(members["surfaces"], '['), isWrapped)
	b.toolViews(s, s.list(members["toolViews"], '['), isWrapped)
}

// definitionOf gives the span of the expression that a top-level name stands for.
func (s *script) definitionOf(name string) (from, to int) {
	for spans := definition.FindAllStringSubmatchIndex(s.text, -1); len(spans) > 0; spans = spans[:len(spans)-1] {
		switch span := spans[len(spans)-1]; {
		case s.text[span[2]:span[3]] != name:
		case span[4] >= 0:
			name = s.text[span[4]:span[5]]
		default:
			if end := nextStatement.FindStringIndex(s.text[span[1]:]); end != nil {
				return span[1], span[1] + end[0]
			}
		}
	}
	return 0, 0
}

func (b browser) property(s *script, from, to int, entry, key, want string) {
	pattern := regexp.MustCompile(`(?:"` + key + `"|\b` + key + `)(?:: (` + literal + `|` + identifier + `)?)?(,|\s+\}|.)`)
	var wrong *match
	for m := range s.find(pattern, from, to) {
		value := s.value(cmp.Or(m.groups[1], key))
		if end := strings.TrimSpace(m.groups[2]); value == want || value == "" || value[0] == '`' || end != "," && end != "}" {
			return
		}
		m.groups[1] = value
		if wrong == nil {
			wrong = &m
		}
	}
	expression := s.text[from:to]
	switch {
	case wrong != nil:
		b.warn(ruleModuleMismatch, b.at(wrong.file, wrong.line), "its %s is %.120s, and the host refuses all but %s", key, wrong.groups[1], want)
	case strings.HasPrefix(expression, "{") && !strings.Contains(expression, "...") && !strings.Contains(s.text, "."+key+" = "):
		b.warn(ruleModuleMismatch, b.at(entry, 1), "the host refuses it with no %s; add %[1]s: %s", key, want)
	}
}

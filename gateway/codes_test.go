package gateway

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// translations reads each language's texts, by code.
func translations(t *testing.T) map[string]map[string]string {
	english, chinese, found := strings.Cut(string(must(os.ReadFile("web/src/i18n/words/refusals.ts"))), "export const zh")
	if !found {
		t.Fatal("refusals.ts has no Chinese part")
	}
	entry := regexp.MustCompile(`(?m)^    (\w+):\s+["'](.*)["'],$`)
	all := map[string]map[string]string{}
	for language, source := range map[string]string{"English": english, "Chinese": chinese} {
		all[language] = map[string]string{}
		for _, match := range entry.FindAllStringSubmatch(source, -1) {
			all[language][match[1]] = match[2]
		}
	}
	return all
}

// codeUse is a place that gives an error a code, and the names of the values that go with it.
type codeUse struct {
	place, code string
	values      []string
}

func literal(e ast.Expr) string {
	if lit, ok := e.(*ast.BasicLit); ok && lit.Kind == token.STRING {
		return must(strconv.Unquote(lit.Value))
	}
	return ""
}

// codeIn returns the code that a node gives, followed by its names and values.
func codeIn(node ast.Node, inGateway bool) []ast.Expr {
	switch node := node.(type) {
	case *ast.KeyValueExpr:
		if key, ok := node.Key.(*ast.Ident); ok && inGateway && key.Name == "code" {
			return []ast.Expr{node.Value}
		}
	case *ast.CallExpr:
		switch called := node.Fun.(type) {
		case *ast.Ident:
			if inGateway && called.Name == "unauthenticated" {
				return node.Args[1:]
			}
		case *ast.SelectorExpr:
			of, _ := called.X.(*ast.Ident)
			if inGateway && called.Sel.Name == "as" {
				return node.Args
			} else if inGateway && called.Sel.Name == "asCause" || of != nil && of.Name == "errcode" {
				return node.Args[1:]
			}
		}
	}
	return nil
}

func codesInSources() (uses []codeUse) {
	files := token.NewFileSet()
	paths := must(filepath.Glob("*.go"))
	for _, dir := range []string{"../agent", "../internal"} {
		must(0, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && strings.Contains(string(must(os.ReadFile(path))), "errcode.With(") {
				paths = append(paths, path)
			}
			return err
		}))
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		ast.Inspect(must(parser.ParseFile(files, path, nil, parser.SkipObjectResolution)), func(node ast.Node) bool {
			if args := codeIn(node, filepath.Dir(path) == "."); len(args) > 0 && literal(args[0]) != "" {
				uses = append(uses, codeUse{files.Position(node.Pos()).String(), literal(args[0]), each(args[1:], literal)})
			}
			return true
		})
	}
	return uses
}

func TestEveryCodeHasWordsInBothLanguages(t *testing.T) {
	uses := codesInSources()
	for _, code := range []string{"wrong_password", "file_too_large", "server_busy", "token_invalid", "agent_unavailable"} {
		if !slices.ContainsFunc(uses, func(use codeUse) bool { return use.code == code }) {
			t.Errorf("the search misses %s, so it would miss its kind", code)
		}
	}
	for _, known := range statuses {
		uses = append(uses, codeUse{place: "statuses, for " + known.err.Error(), code: known.code})
	}
	for _, known := range pluginErrors {
		uses = append(uses, codeUse{place: "pluginErrors, for " + known.err.Error(), code: known.code})
	}
	placeholder, han := regexp.MustCompile(`\{(\w+)\}`), regexp.MustCompile(`\p{Han}`)
	for language, texts := range translations(t) {
		for _, use := range uses {
			text := texts[use.code]
			if text == "" || han.MatchString(text) != (language == "Chinese") {
				t.Errorf("%s: refusals.ts has no %s for %q", use.place, language, use.code)
			}
			for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
				if !slices.Contains(use.values, match[1]) {
					t.Errorf("%s: the %s for %s needs the value %s", use.place, language, use.code, match[1])
				}
			}
		}
	}
}

func TestARefusalHasItsCodeAndValuesBesideItsDetail(t *testing.T) {
	s := newSite(t)
	var eleven []string
	for i := range 11 {
		eleven = append(eleven, strconv.Itoa(i)+".txt", "text")
	}
	upload(s.owner, s.owner.thread("t"), eleven...).is(413, "code", "too_many_files", "values.max", "10", "detail", "upload is too large: more than 10 files at once")
	s.owner.get("/api/threads/none").is(404, "code", "thread_not_found", "detail", "Thread not found.")
	s.owner.post("/api/memory/facts", `{"content":" "}`).is(422, "code", "fact_length")
}

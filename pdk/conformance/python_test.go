//go:build python

package conformance

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// TestPython is one test, so that its parts share the loaded interpreter.
func TestPython(t *testing.T) {
	guest := build(t, "python")
	keeper := newBench(t)
	if err := keeper.load(runtime.Source{Path: guest}); err != nil {
		t.Fatal(err)
	}
	t.Run("conforms", func(t *testing.T) {
		passes(t, guest, "tests")
		takesWholeNumbers(t, guest)
	})
	t.Run("example", func(t *testing.T) { passes(t, build(t, "../../examples/expenses"), "../../examples/expenses/tests") })
	t.Run("scheduled prompts", func(t *testing.T) {
		passes(t, build(t, "../../examples/scheduled-prompts"), "../../examples/scheduled-prompts/tests")
	})
	t.Run("DeerFlow's shapes", func(t *testing.T) { passes(t, build(t, "python/testdata/shapes"), "python/testdata/shapes/tests") })
	t.Run("calls", func(t *testing.T) {
		calls := build(t, "python/testdata/calls")
		passes(t, calls, "python/testdata/calls/tests")
		isStoppedAtItsDeadline(t, calls)
	})
	t.Run("docs", testPythonInTheDocs)
	t.Run("loads", testPythonLoads)
	t.Run("dependencies", testPythonDependencies)
}

// isStoppedAtItsDeadline can't be a case, since a case's timeout would bound start-up too.
func isStoppedAtItsDeadline(t *testing.T, guest string) {
	b := newBench(t)
	if err := b.load(runtime.Source{Path: guest}); err != nil {
		t.Fatal(err)
	}
	for _, how := range []string{"loop", "sleep"} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err := b.call(ctx, "misbehave", `{"how":"`+how+`"}`)
		cancel()
		if keys, _ := b.call(t.Context(), "keys", "{}"); !errors.Is(err, runtime.ErrTimeout) || keys != "[]" {
			t.Errorf("%s: %v, and then the keys are %s", how, err, keys)
		}
	}
}

// bench is a registry with one plugin, whose namespace is "t".
type bench struct {
	t        testing.TB
	registry *runtime.Registry
}

func newBench(t testing.TB) *bench {
	b := &bench{t: t}
	var err error
	if b.registry, err = runtime.New(runtime.Options{Logger: slog.New(slog.DiscardHandler)}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.registry.Close() })
	return b
}

func (b *bench) load(source runtime.Source) error {
	source.Required = true
	if source.Config == nil {
		source.Config = map[string]any{"enabled": true}
	}
	failures, err := b.registry.Load(b.t.Context(), []runtime.Source{source})
	if len(failures) > 0 {
		return failures[0].Err
	}
	return err
}

func (b *bench) call(ctx context.Context, name, input string) (string, error) {
	result, err := b.registry.Call(ctx, runtime.Call{
		Kind: bundle.Action, Namespace: "t", Name: name, Input: []byte(input), Principal: identity.Principal{UserID: "ann"},
	})
	return string(result), err
}

const entryPoint = "[project.entry-points.'deerflow.extensions']\nt = 'main:install'\n"

// writeProject gives a folder with the files, and with a pyproject.toml that names main:install if they have none.
func writeProject(t testing.TB, files ...txtar.File) string {
	dir := t.TempDir()
	for _, file := range append([]txtar.File{{Name: "pyproject.toml", Data: []byte(entryPoint)}}, files...) {
		name := filepath.Join(dir, file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, file.Data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// namedBlock matches a block of the docs that is a file.
var namedBlock = regexp.MustCompile("(?ms)^```\\w+ (\\S+)\r?\n(.*?)^```")

func testPythonInTheDocs(t *testing.T) {
	for page, test := range map[string]string{
		"README.md": "steps: [{tool: tally, input: {name: tea}, result: 1}, {tool: tally, input: {name: tea}, result: 2}]",
		"docs/python-plugins.md": `grant: {http: [api.github.com], secrets: {github_token: {value: s3cret, hosts: [api.github.com]}}},
  http: [{url: "https://api.github.com/repos/a/b", headers: {Authorization: Bearer s3cret}, response: {body: {stargazers_count: 7}}}],
  steps: [{tool: new_stars, input: {repo: a/b}, result: {stars: 7, gained: 0}}]`,
	} {
		text, err := os.ReadFile(filepath.Join("..", "..", page))
		if err != nil {
			t.Fatal(err)
		}
		files := []txtar.File{{Name: "tests/page.yaml", Data: []byte("cases: [{name: " + page + ", " + test + "}]")}}
		for _, block := range namedBlock.FindAllSubmatch(text, -1) {
			files = append(files, txtar.File{Name: string(block[1]), Data: block[2]})
		}
		dir := writeProject(t, files...)
		passes(t, build(t, dir), filepath.Join(dir, "tests"))
	}
}

// testPythonLoads builds and examines each archive in python/testdata/loads. An archive's comment has
// the lines that its first problem must contain, and it is empty for a plugin that must load.
func testPythonLoads(t *testing.T) {
	b := newBench(t)
	names, _ := filepath.Glob("python/testdata/loads/*.txtar")
	if len(names) == 0 {
		t.Fatal("there are no archives")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			dir := writeProject(t, archive.Files...)
			if err := guestbuild.Bundle(t.Context(), dir, dir); err != nil {
				t.Fatal(err)
			}
			found, err := b.registry.Examine(t.Context(), runtime.Source{Path: dir})
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			if len(found.Problems) > 0 {
				got = "(" + found.Problems[0].Place + ") " + found.Problems[0].Fix
			}
			if got != "" && len(archive.Comment) == 0 {
				t.Errorf("it is refused: %s", got)
			}
			for want := range strings.Lines(string(archive.Comment)) {
				if want = strings.TrimSpace(want); !strings.Contains(got, want) {
					t.Errorf("%q is not in:\n%s", want, got)
				}
			}
		})
	}
}

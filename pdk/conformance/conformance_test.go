// Package conformance holds every PDK to one suite. Each has a guest here that
// declares the same plugin, and must pass the cases in tests/.
package conformance

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/cases"
	"github.com/deerflow-wasm/deerflow/internal/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestGoPDK(t *testing.T) { passes(t, build(t, "go"), "tests") }

func build(t *testing.T, dir string) (bundle string) {
	t.Helper()
	bundle = t.TempDir()
	if err := guestbuild.Bundle(t.Context(), dir, bundle); err != nil {
		t.Fatal(err)
	}
	return bundle
}

func passes(t *testing.T, bundle, tests string) {
	t.Helper()
	all, err := cases.Read(tests, runtime.Source{Path: bundle, Config: map[string]any{"enabled": true}, GrantAsked: true})
	if err != nil {
		t.Fatal(err)
	}
	runner, err := cases.NewRunner(guesttest.CacheDir(t))
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Close()
	for _, c := range all {
		t.Run(c.Name, func(t *testing.T) {
			if outcome := runner.Run(t.Context(), c); outcome.Failure != "" {
				t.Errorf("%s\n%s", outcome.Failure, outcome.Log)
			}
		})
	}
}

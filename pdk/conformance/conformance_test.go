// Package conformance holds every PDK to one suite. Each has a guest here that
// declares the same plugin, and must pass the cases in tests/.
package conformance

import (
	"log/slog"
	"testing"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/author/cases"
	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestGoPDK(t *testing.T) {
	guest := guesttest.Bundle(t, "pdk/conformance/go")
	passes(t, guest, "tests")
	takesWholeNumbers(t, guest)
}

func TestTypeScriptPDK(t *testing.T) {
	guest := guesttest.Script(t, "pdk/conformance/typescript")
	passes(t, guest, "tests")
	takesWholeNumbers(t, guest)
}

func TestTypeScriptDigestExample(t *testing.T) {
	passes(t, guesttest.Script(t, "examples/digest"), "../../examples/digest/tests")
}

func TestGoRedactorExample(t *testing.T) {
	passes(t, guesttest.Bundle(t, "examples/redactor"), "../../examples/redactor/tests")
}

// takesWholeNumbers can't be a case in tests/, because YAML does not keep how a number was written.
func takesWholeNumbers(t *testing.T, guest string) {
	t.Helper()
	registry, err := runtime.New(runtime.Options{CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	if _, err := registry.Load(t.Context(), []runtime.Source{{Path: guest, Config: map[string]any{"enabled": true}, Required: true}}); err != nil {
		t.Fatal(err)
	}
	for count, fits := range map[string]bool{"5.0": true, "0.9e1": true, "50E-1": true, "5.5": false, "1e2": false, "1e30": false} {
		for _, kind := range []bundle.Kind{bundle.Action, bundle.Tool} {
			_, err := registry.Call(t.Context(), runtime.Call{
				Kind: kind, Namespace: registry.Plugins()[0].Contribution().Namespace, Name: "order", Principal: identity.Principal{UserID: "ann"},
				Input: []byte(`{"name":"a","cups":[{"size":2.0}],"count":` + count + `}`),
			})
			if (err == nil) != fits {
				t.Errorf("%v with the count %s: %v", kind, count, err)
			}
		}
	}
}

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
	all, err := cases.Read(tests, runtime.Source{Path: bundle, Config: map[string]any{"enabled": true}, GrantAsked: true}, config.PluginSettings)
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

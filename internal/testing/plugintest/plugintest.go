// Package plugintest compiles a Go plugin and calls it through the real sandbox.
package plugintest

import (
	"log/slog"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Plugin is a loaded plugin, until its test ends.
type Plugin struct {
	*runtime.Plugin
	// Folders are given to its tools.
	Folders hostfuncs.Folders

	t        testing.TB
	registry *runtime.Registry
}

// Load builds the source folder at source.Path, which is relative to the checkout, and loads it.
func Load(t testing.TB, source runtime.Source) *Plugin {
	t.Helper()
	registry, err := runtime.New(runtime.Options{CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { registry.Close() })
	source.Path, source.Required = guesttest.Bundle(t, source.Path), true
	if _, err := registry.Load(t.Context(), []runtime.Source{source}); err != nil {
		t.Fatal(err)
	}
	return &Plugin{Plugin: registry.Plugins()[0], t: t, registry: registry}
}

// Call calls a handler as a user, in the thread "thread", and gives its JSON.
func (p *Plugin) Call(kind bundle.Kind, name, user, input string) (string, error) {
	result, err := p.registry.Call(p.t.Context(), runtime.Call{
		Kind: kind, Namespace: p.Contribution().Namespace, Name: name, Input: []byte(input),
		Principal: identity.Principal{UserID: user}, ThreadID: "thread", Folders: p.Folders,
	})
	return string(result), err
}

// Must is Call for a call that should succeed.
func (p *Plugin) Must(kind bundle.Kind, name, user, input string) string {
	p.t.Helper()
	result, err := p.Call(kind, name, user, input)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

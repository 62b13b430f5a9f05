package main

import (
	"errors"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/plugintest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestCompiledBundleKeepsNotes(t *testing.T) {
	p := plugintest.Load(t, runtime.Source{Path: "examples/notes", Config: map[string]any{"enabled": true, "max_notes": 1}})
	if got := p.Contribution().HandlersOf(bundle.Tool)[0].ModelName; got != "ext_acme_notes_count_notes_d8aad91f72da" {
		t.Errorf("the model sees %s", got)
	}
	got := p.Must(bundle.Action, "add", "owner", `{"text":"<b>茶</b>","user_id":"other"}`) +
		p.Must(bundle.Action, "list", "owner", `{}`) +
		p.Must(bundle.Action, "list", "other", `{}`) +
		p.Must(bundle.Tool, "count_notes", "owner", `{}`)
	if want := `{"count":1}{"notes":["<b>茶</b>"]}{"notes":[]}{"count":1}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := p.Call(bundle.Action, "add", "owner", `{"text":"more"}`); !errors.Is(err, runtime.ErrInvalidInput) {
		t.Errorf("past max_notes: %v", err)
	}
}

package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/plugintest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestCompiledBundleLetsTheModelFindItsUsersBookmarks(t *testing.T) {
	p := plugintest.Load(t, runtime.Source{Path: "examples/bookmarks", Config: map[string]any{"enabled": true}})
	if c := p.Contribution(); c.HandlersOf(bundle.Tool)[0].ModelName != "ext_community_bookmarks_search_bookmarks_336489231253" || len(c.Frontend.Files) != 6 {
		t.Errorf("the tool is %s, and there are %d assets", c.HandlersOf(bundle.Tool)[0].ModelName, len(c.Frontend.Files))
	}
	first := p.Must(bundle.Action, "save", "owner", `{"thread_id":"t","message_id":"1","label":"Straße","text":"路"}`)
	second := p.Must(bundle.Action, "save", "owner", `{"thread_id":"t","message_id":"2","label":"Other","text":"x"}`)
	if first == second {
		t.Errorf("two calls drew the id %s", first)
	}
	got := p.Must(bundle.Tool, "search_bookmarks", "owner", `{"query":"STRASSE"}`)
	if !strings.HasPrefix(got, `{"items":[`+strings.TrimSuffix(first, "}")) || !strings.HasSuffix(got, `"truncated":false}],"total":1}`) {
		t.Errorf("the owner found %s", got)
	}
	if got := p.Must(bundle.Tool, "search_bookmarks", "other", `{"query":""}`); got != `{"items":[],"total":0}` {
		t.Errorf("another user found %s", got)
	}
	if _, err := p.Call(bundle.Action, "delete", "other", first); !errors.Is(err, runtime.ErrInvalidInput) {
		t.Errorf("another user's delete: %v", err)
	}
}

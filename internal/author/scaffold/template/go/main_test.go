package main

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

// pdktest runs handlers natively, so a debugger works. The cases in tests/ run in the sandbox.
func TestAnIDIsNeverUsedTwice(t *testing.T) {
	user := pdktest.New(t, plugin, pdktest.Options{}).As("owner")
	var got todo
	call := func(action string, input any) {
		t.Helper()
		if err := user.Action(action, input, &got); err != nil {
			t.Fatal(err)
		}
	}
	call("add", newItem{"Buy tea"})
	call("remove", removal{1})
	call("add", newItem{"Brew it"})
	if len(got.Items) != 1 || got.Items[0].ID != 2 {
		t.Errorf("got %+v, want one item with the id 2", got.Items)
	}
}

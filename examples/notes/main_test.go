package main

import (
	"errors"
	"slices"
	"testing"

	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

func TestEachUserHasTheirOwnNotes(t *testing.T) {
	host := pdktest.New(t, plugin, pdktest.Options{})
	for _, text := range []string{" milk ", "茶"} {
		if err := host.As("owner").Action("add", note{text}, nil); err != nil {
			t.Fatal(err)
		}
	}
	for user, want := range map[string][]string{"owner": {"milk", "茶"}, "other": {}} {
		var book notebook
		var counted count
		err := errors.Join(host.As(user).Action("list", nil, &book), host.As(user).Tool("count_notes", nil, &counted))
		if err != nil || !slices.Equal(book.Notes, want) || counted.Count != len(want) {
			t.Errorf("%s has %q, counted as %d: %v", user, book.Notes, counted.Count, err)
		}
	}
}

func TestBlankNoteOrOneTooManyIsInvalid(t *testing.T) {
	owner := pdktest.New(t, plugin, pdktest.Options{Config: map[string]any{"max_notes": 1}}).As("owner")
	for _, payload := range []string{`{}`, `{"text":" \n"}`, `{"text":7}`} {
		if err := owner.Action("add", payload, nil); !errors.Is(err, pdk.ErrInvalid) {
			t.Errorf("%s: %v", payload, err)
		}
	}
	if err := owner.Action("add", note{"first"}, nil); err != nil {
		t.Fatal(err)
	}
	if err := owner.Action("add", note{"second"}, nil); !errors.Is(err, pdk.ErrInvalid) {
		t.Errorf("past max_notes: %v", err)
	}
}

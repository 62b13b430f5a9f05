package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

func act[Out any](t *testing.T, user pdktest.Caller, action string, in any) (out Out) {
	t.Helper()
	if err := user.Action(action, in, &out); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestBookmarkIsSavedOnceRenamedAndDeleted(t *testing.T) {
	owner := pdktest.New(t, plugin, pdktest.Options{}).As("owner")
	saved := act[reference](t, owner, "save", answer{"t1", "m1", " Plan ", "Text"})
	if again := act[reference](t, owner, "save", answer{"t1", "m1", "Changed", "Changed"}); again != saved {
		t.Errorf("saved as %v, then as %v", saved, again)
	}
	if other := act[reference](t, owner, "save", answer{"t", "1m1", "Other", "Other"}); other == saved {
		t.Error("another answer has the same id")
	}
	got := act[bookmark](t, owner, "get", saved)
	_, badTime := time.Parse("2006-01-02 15:04:05", got.CreatedAt)
	if got != (bookmark{saved.ID, "t1", "m1", "Plan", "Text", got.CreatedAt}) || badTime != nil || !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(got.ID) {
		t.Errorf("got %+v", got)
	}

	act[reference](t, owner, "rename", newLabel{saved, "计划"})
	if got := act[bookmark](t, owner, "get", saved); got.Label != "计划" {
		t.Errorf("the label is %q", got.Label)
	}
	act[reference](t, owner, "delete", saved)
	if err := owner.Action("get", saved, nil); !errors.Is(err, pdk.ErrInvalid) {
		t.Errorf("after deleting: %v", err)
	}
	if anew := act[reference](t, owner, "save", answer{"t1", "m1", "Plan", "Text"}); anew == saved {
		t.Error("a deleted bookmark's id came back")
	}
}

func TestSearchFoldsCaseAndGivesTenAtATime(t *testing.T) {
	owner := pdktest.New(t, plugin, pdktest.Options{}).As("owner")
	for i := range 12 {
		act[reference](t, owner, "save", answer{"t", fmt.Sprint(i), fmt.Sprint("Straße ", i), strings.Repeat("文", 990+i)})
	}
	for text, total := range map[string]int{"": 12, "STRASSE 1": 3, "11\n文": 1, "absent": 0} {
		if got := act[matches](t, owner, "search", query{text}); got.Total != total || len(got.Items) != min(total, 10) {
			t.Errorf("%q matched %d, with %d items", text, got.Total, len(got.Items))
		}
	}
	first := act[matches](t, owner, "search", query{})
	if rest := act[matches](t, owner, "search", paged{After: first.Next}); len(rest.Items) != 2 || rest.Items[1].MessageID != "0" || rest.Next != "" {
		t.Errorf("after the newest ten come %d, and then %q", len(rest.Items), rest.Next)
	}
	items := first.Items
	if a, b := items[0], items[1]; a.MessageID != "11" || !a.Truncated || b.Truncated || a.Text != b.Text || items[9].MessageID != "2" {
		t.Errorf("the newest are %s (cut: %v) and %s (cut: %v)", a.MessageID, a.Truncated, b.MessageID, b.Truncated)
	}
}

func TestEveryViolationIsInvalidInput(t *testing.T) {
	host := pdktest.New(t, plugin, pdktest.Options{})
	owner := host.As("owner")
	foreign := act[reference](t, host.As("other"), "save", answer{"t", "m", "l", "x"})
	long := func(n int) string { return strings.Repeat("字", n) }
	own := act[reference](t, owner, "save", answer{long(128), long(256), long(120), long(12000)})
	for action, payloads := range map[string][]any{
		"save": {
			answer{long(129), "m", "l", "x"}, answer{"t", long(257), "l", "x"}, answer{"t", "m", long(120) + " ", "x"},
			answer{"t", "m", "l", long(12001)}, answer{"t", "m", " ", "x"}, `{"thread_id":"t"}`,
		},
		"search": {`{}`, `{"query":null}`, `{"query":1}`, `{"Query":""}`, `{"query":"","owner":"other"}`, query{long(201)}},
		"get":    {foreign, reference{""}, reference{long(65)}},
		"rename": {newLabel{foreign, "l"}, newLabel{own, ""}, own},
		"delete": {foreign, newLabel{own, "l"}},
	} {
		for _, payload := range payloads {
			if err := owner.Action(action, payload, nil); !errors.Is(err, pdk.ErrInvalid) {
				t.Errorf("%s %.60v: %v", action, payload, err)
			}
		}
	}
}

func TestUserKeepsAtMostTwoHundred(t *testing.T) {
	owner := pdktest.New(t, plugin, pdktest.Options{}).As("owner")
	for i := range maxBookmarks {
		act[reference](t, owner, "save", answer{"t", fmt.Sprint(i), "l", "x"})
	}
	oneMore := answer{"t", "one more", "l", "x"}
	if err := owner.Action("save", oneMore, nil); !errors.Is(err, pdk.ErrInvalid) {
		t.Errorf("when full: %v", err)
	}
	act[reference](t, owner, "delete", act[reference](t, owner, "save", answer{"t", "0", "l", "x"}))
	act[reference](t, owner, "save", oneMore)
}

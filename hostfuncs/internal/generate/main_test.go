package main

import (
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestTheGeneratedFilesMatchTheTable(t *testing.T) {
	for _, o := range outputs {
		current, wanted, err := o.texts(guesttest.Root())
		if err != nil {
			t.Error(err)
		} else if current != wanted {
			t.Errorf("%s is stale; run `task generate:abi`", o.path)
		}
	}
}

func TestAPrivateFunctionIsDocumentedButHasNoStub(t *testing.T) {
	funcs := []hostfuncs.Func{{Name: "deerflow_open"}, {Name: "deerflow_closed", Private: true}}
	for _, o := range outputs {
		text, err := o.render(funcs, referenceStart+referenceEnd)
		isPage := strings.HasSuffix(o.path, ".md")
		if err != nil || !strings.Contains(text, "deerflow_open") || strings.Contains(text, "deerflow_closed") != isPage {
			t.Errorf("%s: %v\n%s", o.path, err, text)
		}
	}
}

func TestAFunctionThatTheGoKitCannotCallIsRefused(t *testing.T) {
	_, err := goNativeStubs([]hostfuncs.Func{{Name: "deerflow_wide", Params: []string{"a", "b", "c", "d"}}}, "")
	if err == nil || !strings.Contains(err.Error(), "deerflow_wide has over 3 parameters") {
		t.Errorf("got %v", err)
	}
}

package main

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/guesttest"
)

func TestEmbeddedGuestsAreAsNewAsTheirSources(t *testing.T) {
	root := guesttest.Root()
	names, err := guests(root)
	if err != nil || len(names) == 0 {
		t.Fatalf("the guests are %q: %v", names, err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			s, err := readSources(root, name)
			if err != nil {
				t.Fatal(err)
			}
			if builtFrom(root, name) != s.digest() {
				t.Error("it was built from other sources: run task generate:tools")
			}
			before := s.digest()
			s.files["pdk/call.go"].Data = append(s.files["pdk/call.go"].Data, '\n')
			if s.digest() == before {
				t.Error("a change to the PDK would go unnoticed")
			}
		})
	}
}

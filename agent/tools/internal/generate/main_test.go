package main

import (
	"bytes"
	"os"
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
			watched := []string{"pdk/call.go"}
			if s.files[buildScript] != nil {
				watched = []string{buildScript, "main.c"}
			} else if s.rust {
				watched = []string{"Cargo.toml", "Cargo.lock"}
				if bytes.Contains(s.files["Cargo.toml"].Data, []byte("deerflow-pdk")) {
					watched = append(watched, "pdk/rust/src/call.rs")
				}
				if _, err := os.Stat(licencesFile(root, name)); err != nil {
					t.Errorf("%v: run task generate:tools -- %s", err, name)
				}
			}
			for _, file := range watched {
				before := s.digest()
				s.files[file].Data = append(s.files[file].Data, '\n')
				if s.digest() == before {
					t.Errorf("a change to %s would go unnoticed", file)
				}
			}
		})
	}
}

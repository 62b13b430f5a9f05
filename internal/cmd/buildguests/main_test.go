package main

import (
	"go/parser"
	"go/token"
	"os"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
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
			if storedAs(root, name).builtFrom() != s.digest() {
				t.Error("it was built from other sources: run task generate:tools")
			}
			watched := []string{"pdk/call.go", "builtins/" + name + "/main.go"}
			if s.files[buildScript] != nil {
				watched = []string{buildScript, "main.c"}
			} else if s.rust {
				watched = []string{"Cargo.toml", "Cargo.lock", "pdk/rust/src/call.rs"}
			}
			for _, file := range watched {
				before := s.digest()
				s.files[file].Data = append(s.files[file].Data, 'x')
				if s.digest() == before {
					t.Errorf("a change to %s would go unnoticed", file)
				}
			}
		})
	}
}

func TestOnlyCodeChangesASource(t *testing.T) {
	const (
		goCode   = "package p\n\n//go:embed a\nvar a string\n\nvar b = []string{\n\t\"// kept\",\n\t`/* kept\n\n*/`,\n}\n"
		rustCode = "fn f<'a, 'b>() {\n    g('\"', \"// kept\\\"\n\n// too\", r#\"\"// kept\"#);\n}\n"
	)
	for _, c := range []struct {
		name, code, old, new string
		counts               bool
	}{
		{"a.go", goCode, "package p", "// Package p is new.\npackage p // here", false},
		{"a.go", goCode, "var b =", "\n\n// b is\n// long.\nvar   b /* now */ =", false},
		{"a.go", goCode, "embed a", "embed b", true},
		{"a.go", goCode, "// kept", "// changed", true},
		{"a.go", goCode, "\n\n*/", "\n*/", true},
		{"a.rs", rustCode, "fn f", "//! A crate.\n\n/// It's \"f.\nfn f", false},
		{"a.rs", rustCode, "{\n", "{ // why\n\n    // and how\n", false},
		{"a.rs", rustCode, "\"// kept\\", "\"// changed\\", true},
		{"a.rs", rustCode, "\n\n// too", "\n// too", true},
		{"a.rs", rustCode, "kept\"#", "changed\"#", true},
	} {
		before, after := withoutComments(c.name, []byte(c.code)), withoutComments(c.name, []byte(strings.Replace(c.code, c.old, c.new, 1)))
		if changed := string(before) != string(after); changed != c.counts {
			t.Errorf("%q for %q gives\n%s\nafter\n%s", c.new, c.old, after, before)
		}
	}
}

func FuzzGoStillParsesWithoutComments(f *testing.F) {
	own, err := os.ReadFile("comments.go")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(own)
	f.Add([]byte("package p; func f() { x++ /* a\nb */ y-- // c\n }"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := parser.ParseFile(token.NewFileSet(), "", text, 0); err != nil {
			return
		}
		if _, err := parser.ParseFile(token.NewFileSet(), "", bareGo(text), 0); err != nil {
			t.Errorf("%v in\n%s", err, bareGo(text))
		}
	})
}

func TestTheCheckComparesBytes(t *testing.T) {
	stored, built := storedGuest{t.TempDir(), "g"}, product{[]byte("module"), []byte("terms")}
	if err := stored.replace(built, "digest"); err != nil {
		t.Fatal(err)
	}
	if err := stored.compare(built); err != nil || stored.builtFrom() != "digest" {
		t.Errorf("%v, built from %q", err, stored.builtFrom())
	}
	for _, other := range []product{{[]byte("forged"), built.licences}, {built.wasm, []byte("other terms")}} {
		if stored.compare(other) == nil {
			t.Errorf("%q passed for %q", other, built)
		}
	}
}

package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLicencesCoverTheBinaryItsGuestsAndTheWorkspace(t *testing.T) {
	text, err := release{root: "../../.."}.licences(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"\nGo: LICENSE\n", "\ngithub.com/tetratelabs/wazero v", ": NOTICE\n", "Apache License", "\nPDFium\n",
		"\nmvdan.cc/sh/v3 v", "\n## jq\n", "\n## quick-xml ", // the last two only in guests
		"## react-dom - ",
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is missing", want)
		}
	}
	if strings.Contains(string(text), "pgregory.net/rapid") {
		t.Error("a module that only tests use is listed")
	}
}

func TestAPackageNeedsALicenceInOrAboveItsFolder(t *testing.T) {
	module := fstest.MapFS{"copied/COPYING.txt": {}, "copied/deep/license.go": {}, "own/own.go": {}}
	texts := map[string][]byte{}
	if err := addFolders(texts, "m", module, "own"); err == nil || !strings.Contains(err.Error(), "m has no licence file") {
		t.Errorf("got %v", err)
	}
	module["LICENSE-MIT"] = &fstest.MapFile{}
	err := addFolders(texts, "m", module, "copied/deep")
	if got := slices.Sorted(maps.Keys(texts)); err != nil || !slices.Equal(got, []string{"m: LICENSE-MIT", "m: copied/COPYING.txt"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadArgumentsAreRefusedBeforeAnyBuild(t *testing.T) {
	for _, c := range []struct{ version, target, want string }{
		{"v1", "linux/386", "is not one of linux/amd64"},
		{"../v1", "linux/amd64", "not fit for a file's name"},
		{"v1 -X a=b", "linux/amd64", "not fit for a file's name"},
	} {
		r := release{root: t.TempDir(), out: t.TempDir(), version: c.version}
		if err := r.run([]string{c.target}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}

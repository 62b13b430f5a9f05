package guestbuild

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyCompiledFilesMakeAModuleStale(t *testing.T) {
	for edited, isStale := range map[string]bool{
		"main.go": true, "go.mod": true, "rates/rates.go": true, "src/lib.rs": true, "Cargo.toml": true,
		"main_test.go": false, "ui/index.mjs": false, "tests/a.yaml": false, "._main.go": false,
		"target/build/out.rs": false, ".git/a.go": false, "ui/node_modules/a/a.go": false,
	} {
		dir, built := t.TempDir(), time.Now()
		write := func(name string, at time.Time) {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, at, at)); err != nil {
				t.Fatal(err)
			}
		}
		if filepath.Ext(edited) == ".rs" || edited == "Cargo.toml" {
			write("Cargo.toml", built)
		} else {
			write("main.go", built)
		}
		write("plugin.wasm", built)
		write(edited, built.Add(time.Minute))
		if got, _ := ChangedSinceBuild(dir); isStale && got != edited || !isStale && got != "" {
			t.Errorf("after an edit of %s, got %q", edited, got)
		}
	}
}

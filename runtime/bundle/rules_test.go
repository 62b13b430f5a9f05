package bundle_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/author/lint"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// faultAt is the file and the line of the fault in each folder of testdata/bundles.
var faultAt = map[string]string{
	"contract-version": "plugin.json:5", "empty-plugin": "plugin.json:1", "declaration-format": "plugin.json:5",
	"tool-declaration": "plugin.json:5", "tool-schema": "plugin.json:5", "action-declaration": "plugin.json:5",
	"hook-declaration": "plugin.json:5", "job-declaration": "plugin.json:5", "webhook-declaration": "plugin.json:5", "data-version": "plugin.json:5",
	"frontend-transport": "plugin.json:4", "frontend-code": "plugin.json:4", "frontend-module": "plugin.json:4", "public-fields": "plugin.json:4",
	"manifest-format": "ui_manifest.json:2", "manifest-duplicate-key": "ui_manifest.json:4",
	"manifest-paths": "ui_manifest.json:4", "manifest-entry": "ui_manifest.json:3",
	"asset-type": "ui_manifest.json:4", "asset-file": "ui_manifest.json:4",
	"asset-root-symlink": ":0", "asset-symlink": "link.mjs:0", "asset-size": "large.png:0",
	"namespace": "plugin.json:2", "settings": "plugin.json:3", "permissions": "plugin.json:7",
	"field-declaration": "plugin.json:6", "field-length-bound": "plugin.json:6", "field-numeric-bounds": "plugin.json:6", "field-value": "plugin.json:6",
	"duplicate-namespace": "plugin.json:2", "duplicate-module": "plugin.json:4",
	"not-a-bundle": ":0", "archive": ":0", "many-modules": ":0", "signature": "plugin.sig:0", "engine": "plugin.source:0",
	"bundle-file": "plugin.wasm:0", "bundle-size": "plugin.wasm:0", "wasm-invalid": "plugin.wasm:0", "wasm-start": "plugin.wasm:0",

	"script-syntax": "plugin.json:4", "import-bare": "index.mjs:1", "import-absolute": "index.mjs:1", "import-unlisted": "index.mjs:1",
	"module-mismatch": "index.mjs:3", "surface-refused": "index.mjs:4", "inner-html": "index.mjs:2", "gateway-fetch": "index.mjs:2",
	"asset-secret": "index.mjs:1", "source-map": "index.mjs.map:0", "permission-unused": "plugin.json:7", "grant-missing": ":0",
	"schema-portability": "plugin.json:5", "slow-path": "plugin.wasm:0", "never-enabled": "plugin.wasm:0",
	"tool-view-refused": "index.mjs:4", "job-unscheduled": "plugin.json:5",
}

// brokenBundle makes a folder of testdata/bundles whole, and gives it as the command line would.
func brokenBundle(t *testing.T, name string) runtime.Source {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.CopyFS(path, os.DirFS(filepath.Join(guesttest.Root(), "testdata", "bundles", name))))
	sources, _ := filepath.Glob(filepath.Join(path, "*.wat"))
	for _, source := range sources {
		text, err := os.ReadFile(source)
		must(t, err)
		must(t, os.WriteFile(strings.TrimSuffix(source, "wat")+"wasm", wat.Module(t, string(text)), 0o600))
	}
	sparse := func(file string, size int64) {
		must(t, os.WriteFile(filepath.Join(path, file), nil, 0o600))
		must(t, os.Truncate(filepath.Join(path, file), size))
	}
	switch name {
	case "asset-root-symlink":
		must(t, os.Symlink(path, path+"-link"))
		path += "-link"
	case "asset-symlink":
		must(t, os.Symlink("index.mjs", filepath.Join(path, "link.mjs")))
	case "engine":
		packed, err := bundle.Source{Engine: "cobol"}.Pack()
		must(t, err)
		must(t, os.WriteFile(filepath.Join(path, bundle.SourceFile), packed, 0o600))
	case "bundle-file":
		must(t, os.Symlink("plugin.json", filepath.Join(path, "plugin.wasm")))
	case "asset-size":
		sparse("large.png", 4<<20+1)
	case "bundle-size":
		sparse("plugin.wasm", 64<<20+1)
	case "archive":
		text, err := os.ReadFile(filepath.Join(path, "plugin.json"))
		must(t, err)
		zipped, err := bundle.Files{"../plugin.json": text}.Zip()
		must(t, err)
		path += ".zip"
		must(t, os.WriteFile(path, zipped, 0o600))
	}
	return runtime.Source{Path: path, Config: map[string]any{"enabled": true}}
}

// checkBroken validates a rule's bundle after a valid one, and loads the two as a server would.
func checkBroken(t *testing.T, broken bundle.Rule) (report *lint.Report, loads bool) {
	registry, err := runtime.New(runtime.Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer registry.Close()
	var options lint.Options
	if broken.ID == "grant-missing" {
		options.GrantFile = "empty.yaml"
	}
	sources := []runtime.Source{brokenBundle(t, "valid"), brokenBundle(t, broken.ID)}
	reports, err := lint.Check(t.Context(), registry, sources, options)
	must(t, err)
	if first := reports[0]; !first.Valid || len(first.Warnings) > 0 {
		t.Fatalf("the valid bundle has %v %v", first.Errors, first.Warnings)
	}
	failures, err := registry.Load(t.Context(), sources)
	must(t, err)
	return reports[1], len(failures) == 0
}

func TestEachRuleHasABundleThatBreaksItAlone(t *testing.T) {
	for _, broken := range lint.Rules() {
		t.Run(broken.ID, func(t *testing.T) {
			report, loads := checkBroken(t, broken)
			found := slices.Concat(report.Errors, report.Warnings)
			if len(found) != 1 {
				t.Fatalf("got %q", found)
			}
			p := found[0]
			t.Log(p)
			if at := fmt.Sprint(p.File, ":", p.Line); p.Rule != broken.ID || at != faultAt[broken.ID] || p.Fix == "" {
				t.Errorf("got %s at %s, want it at %s", p.Rule, at, faultAt[broken.ID])
			}
			if report.Valid != broken.Warning || loads != broken.Warning {
				t.Errorf("valid: %v; loads: %v; want both %v", report.Valid, loads, broken.Warning)
			}
		})
	}
}

func TestTheManualListsEachRuleAtItsLevel(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(guesttest.Root(), "docs", "validate.md"))
	must(t, err)
	errors, warnings, _ := strings.Cut(string(manual), "\n## Warnings")
	for _, r := range lint.Rules() {
		if !strings.Contains(map[bool]string{false: errors, true: warnings}[r.Warning], "\n| `"+r.ID+"` |") {
			t.Errorf("%s is missing", r.ID)
		}
	}
}

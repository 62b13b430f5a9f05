//go:build python

package runtime

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/author/watch"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// pythonWork is the small call of BenchmarkCall.
const pythonWork = `
def summarise(note):
    return {"id": note["id"], "title": note["title"].upper(), "words": len(note["text"].split()), "tags": ",".join(note["tags"])}
`

const pythonPlugin = pythonWork + `
from deerflow_extension_api import BackendAction, PluginContribution

async def handle(payload, context):
    return summarise(payload)

def install(registry, config):
    registry.plugin(PluginContribution("test.bench", "Benchmarks", enabled=True, backend=[BackendAction("summarise", handle)]))
`

// bareScript imports only json. It does not declare "reseeds", so each call gets a new interpreter.
const bareScript = pythonWork + `
import json

def install(data):
    return b'{"namespace": "test.bench", "title": "Benchmarks", "enabled": true, "backend": [{"name": "summarise"}]}'

def invoke(data):
    return json.dumps(summarise(json.loads(data)), separators=(",", ":")).encode()
`

func builtPython(b *testing.B, files map[string][]byte) Source {
	dir, tree := b.TempDir(), fstest.MapFS{}
	for name, data := range files {
		tree[name] = &fstest.MapFile{Data: data}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		b.Fatal(err)
	}
	if err := guestbuild.Bundle(b.Context(), dir, dir); err != nil {
		b.Fatal(err)
	}
	return Source{Path: dir, Config: map[string]any{"enabled": true}}
}

// reportCPU adds the process's CPU time, which holds on a busy machine, and counts work that is done in the background.
func reportCPU(b *testing.B) (end func()) {
	used := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	began := used()
	return func() { b.ReportMetric(float64(used()-began)/float64(b.N), "cpu-ns/op") }
}

func BenchmarkPythonCall(b *testing.B) {
	pack, err := pythonpack.Supply{}.Ensure(b.Context(), nil)
	if err != nil {
		b.Fatal(err)
	}
	plugin := open(b, Options{}, builtPython(b, map[string][]byte{
		"main.py": []byte(pythonPlugin), "pyproject.toml": []byte("[project.entry-points.'deerflow.extensions']\nbench = 'main:install'"),
	}))
	b.Run("snapshot", func(b *testing.B) {
		defer reportCPU(b)()
		repeat(b, plugin.caller("summarise"), note, summary)
	})
	b.Run("new-interpreter", func(b *testing.B) {
		r := open(b, Options{}, Source{Name: "bare", Script: &pythonpack.Script{Pack: pack, Source: bareScript}})
		if r.unresettable() == "" {
			b.Fatal("the baseline has a snapshot")
		}
		r.Settle()
		defer reportCPU(b)()
		repeat(b, r.caller("summarise"), note, summary)
	})
}

// pythonTodo gives the files of the plugin that `plugin new` writes.
func pythonTodo(b *testing.B, namespace string) map[string][]byte {
	files := map[string][]byte{}
	for name, from := range map[string]string{
		"main.py": "python/main.py", "pyproject.toml": "python/pyproject.toml.tmpl",
		"ui/index.mjs": "common/ui/index.mjs", "ui/page.css": "common/ui/page.css", "ui_manifest.json": "common/ui_manifest.json",
	} {
		text, err := os.ReadFile(filepath.Join(guesttest.Root(), "internal/author/scaffold/template", from))
		if err != nil {
			b.Fatal(err)
		}
		files[name] = bytes.ReplaceAll(text, []byte("my-plugin"), []byte(namespace))
	}
	return files
}

// BenchmarkIdlePython reports memory. Run it once: -benchtime 1x.
func BenchmarkIdlePython(b *testing.B) {
	const plugins = 10
	var sources []Source
	for i := range 1 + plugins {
		sources = append(sources, builtPython(b, pythonTodo(b, fmt.Sprint("todo", i))))
	}
	reportFurtherPlugin(b, sources)
}

// BenchmarkPythonReload takes the steps of `run --dev`, from a write of the source to the new version's first answer.
func BenchmarkPythonReload(b *testing.B) {
	files := pythonTodo(b, "todo")
	source := builtPython(b, files)
	r := open(b, Options{}, source)
	dir := source.Path
	watcher, err := watch.New([]string{dir})
	if err != nil {
		b.Fatal(err)
	}
	defer watcher.Close()
	defer reportCPU(b)()
	for b.Loop() {
		title := fmt.Sprint("Todo ", time.Now().UnixNano())
		err := os.WriteFile(filepath.Join(dir, "main.py"), bytes.ReplaceAll(files["main.py"], []byte("My plugin"), []byte(title)), 0o600)
		if err == nil {
			_, err = watcher.Next(b.Context())
		}
		if source.Name, source.Path = dir, b.TempDir(); err != nil || guestbuild.Bundle(b.Context(), dir, source.Path) != nil {
			b.Fatal("it was not built", err)
		}
		r.mustLoad(source)
		r.must(action("todo", "list", "owner", "{}"))
		if got := r.Plugins()[0].contribution.Title; got != title {
			b.Fatalf("the title is %q", got)
		}
	}
}

//go:build python

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func writeWheel(t *testing.T, dir, name, version, tag string, files bundle.Files, requires ...string) string {
	info := name + "-" + version + ".dist-info/"
	metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version)
	for _, requirement := range requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	files[info+"METADATA"], files[info+"WHEEL"] = []byte(metadata), []byte("Wheel-Version: 1.0\nTag: "+tag+"\n")
	packed, err := files.Zip()
	file := filepath.Join(dir, name+"-"+version+"-"+tag+".whl")
	if err != nil || os.WriteFile(file, packed, 0o600) != nil {
		t.Fatal("writing", file, err)
	}
	return file
}

// testPythonDependencies has the machine's pip choose among wheels in a folder.
func testPythonDependencies(t *testing.T) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	ctx := pythonpack.WithSupply(t.Context(), pythonpack.Supply{
		Options: func() pythonpack.Options { return pythonpack.Options{Dir: filepath.Join(cache, "deerflow", "python")} },
	})
	b, index := newBench(t), t.TempDir()
	const pure = "py3-none-any"
	module := func(name, text string) bundle.Files { return bundle.Files{name + ".py": []byte(text)} }
	writeWheel(t, index, "kettle", "1.0", pure, module("kettle", "import water\nboiled = water.kind"),
		"water<2; python_version >= '3.14'", "absent; sys_platform == 'linux'", "absent; extra == 'test'")
	writeWheel(t, index, "water", "1.5", pure, module("water", "kind = 'still'"))
	writeWheel(t, index, "water", "2.0", pure, module("water", "kind = 'sparkling'"))
	writeWheel(t, index, "model", "1.0", pure, module("model", ""))
	writeWheel(t, index, "model", "2.0", pure, module("model", ""), "model_core==2.0")
	for _, platform := range []string{"linux_x86_64", "linux_aarch64", "macosx_10_9_universal2", "win_amd64"} {
		writeWheel(t, index, "model_core", "2.0", "py3-none-"+platform, module("core", ""))
	}
	wheel := writeWheel(t, t.TempDir(), "tea", "3.1", pure, bundle.Files{
		"tea-3.1.dist-info/entry_points.txt": []byte("[console_scripts]\ntea = tea:main\n\n[deerflow.extensions]\ntea = tea:install\n"),
		"tea/__init__.py": []byte(`import importlib.metadata, kettle, yaml
from deerflow_pdk import Plugin
install = Plugin("t", "T")
install.action("brew")(lambda: [kettle.boiled, yaml.safe_load("a: 1"), importlib.metadata.version("water")])
`),
	}, "deerflow-extension-api>=0.2.2,<0.3", "kettle", "water", "PyYAML>=6")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PIP_NO_INDEX", "true")
	t.Setenv("PIP_FIND_LINKS", index)

	native := writeProject(t, txtar.File{Name: "main.py"}, txtar.File{Name: "pyproject.toml", Data: []byte("[project]\ndependencies = ['model']\n" + entryPoint)})
	if err := guestbuild.Bundle(ctx, native, native); !strings.Contains(fmt.Sprint(err), "needs model, which needs model-core: no version that fits has a wheel of pure Python") {
		t.Errorf("with a native dependency: %v", err)
	}

	out := t.TempDir()
	if err := guestbuild.Bundle(ctx, wheel, out); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	if err := guestbuild.Bundle(ctx, wheel, out); err != nil {
		t.Fatalf("a second build, with no pip: %v", err)
	}
	t.Setenv("XDG_CACHE_HOME", cache)
	if err := b.load(runtime.Source{Path: out}); err != nil {
		t.Fatal(err)
	}
	if got, err := b.call(ctx, "brew", "{}"); got != `["still",{"a":1},"1.5"]` {
		t.Errorf("got %s, %v", got, err)
	}
	if c := b.registry.Plugins()[0].Contribution(); c.Version != "3.1" || !c.TakesGrant {
		t.Errorf("the wheel declares %+v", c)
	}
}

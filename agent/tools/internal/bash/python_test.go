//go:build python

package bash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
)

// TestPython uses the pack in the user's cache folder, and fetches and compiles it if it must. Its parts
// share one shell, which keeps the native code loaded for any other that they open.
func TestPython(t *testing.T) {
	r := open(t, Options{Timeout: 25 * time.Minute, Env: map[string]string{"REGION": "north"}}, smallQuota)
	if r.expect(t, "first", "python3 -c 'print(6 * 7)'", "42\n"); t.Failed() {
		t.FailNow()
	}
	t.Run("commands", func(t *testing.T) { testPythonLines(t, r) })
	t.Run("the description lists what there is", func(t *testing.T) {
		if text := r.Tool().Description; !strings.Contains(text, "pandas, scipy") {
			t.Error(text)
		}
		r.expect(t, "list", "python3 -W error -c 'import "+strings.ReplaceAll(pythonLibraries, " ", ", ")+"; print(1)'", "1\n")
	})
	t.Run("only files last", func(t *testing.T) { testNothingLasts(t, r) })
	t.Run("files outside the thread", func(t *testing.T) {
		r.run(t, "owner", "echo private > /tmp/note; echo private > note")
		if got := r.run(t, "other", `python3 -c 'import glob; print([p for top in ("/mnt", "/tmp") for p in glob.glob(top + "/**/*.*", recursive=True) + glob.glob(top + "/**/note", recursive=True)])'`); got.Text != "['/mnt/skills/demo/SKILL.md']\n" {
			t.Error(got.Text)
		}
		r.expect(t, "other", `python3 -c 'open("../../../../etc/passwd")'`, "PermissionError")
		r.expect(t, "other", `python3 -c 'open("/etc/passwd")'`, "No such file")
		for _, name := range []string{"/mnt/skills/demo/SKILL.md", "/usr/local/lib/python3.15/site-packages/new.py", "/new"} {
			r.expect(t, "other", `python3 -c 'open("`+name+`", "w")'`, "Read-only file system")
		}
	})
	t.Run("runaways", func(t *testing.T) { testPythonRunaways(t, r) })
	t.Run("network", func(t *testing.T) { testPythonNetwork(t, r) })
	t.Run("it loads again after a quiet time", func(t *testing.T) {
		brief := open(t, Options{pythonQuiet: time.Millisecond})
		for _, pause := range []time.Duration{0, time.Millisecond, 100 * time.Millisecond} {
			time.Sleep(pause)
			brief.expect(t, "t", "python3 -c 'import time; time.sleep(0.02); print(6 * 7)'", "42\n")
		}
	})
}

// testPythonLines runs the paragraphs of a file. Each is a command line, a line of "=>", and its whole answer.
func testPythonLines(t *testing.T, r rig) {
	text, err := os.ReadFile(filepath.Join("testdata", "python", "lines.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for i, paragraph := range strings.Split(strings.TrimSpace(string(text)), "\n\n# ") {
		command, want, _ := strings.Cut("# "+paragraph, "\n=>\n")
		if got := strings.TrimSpace(r.run(t, fmt.Sprint("line", i), command).Text); got != want {
			t.Errorf("%s\ngave:\n%s\nwant:\n%s", command, got, want)
		}
	}
}

func testNothingLasts(t *testing.T, r rig) {
	for _, imports := range []string{"import random", "import random, numpy"} {
		r.run(t, "state", `X=1 python3 -c '`+imports+`, builtins, json, os; builtins.left = json.left = 1; os.environ["Y"] = "1"; os.chdir("/tmp"); f = open("kept", "w"); f.write("yes")'`)
		r.expect(t, "state", `python3 -c '`+imports+`, builtins, json, os; print(hasattr(builtins, "left"), hasattr(json, "left"), {"X", "Y"} & set(os.environ), os.getcwd(), open("/tmp/kept").read())'`,
			"False False set() /mnt/user-data/workspace yes\n")
	}
	const (
		standard = `import random, secrets, tempfile, uuid; print(random.random(), secrets.token_hex(), tempfile.mktemp(), uuid.uuid4())`
		numpy    = `; import numpy.random as n, pandas; print(n.rand(), n.default_rng().random(), pandas.Series(range(10**5)).sample(3).tolist().__repr__().replace(" ", ""))`
	)
	seen := map[string]bool{}
	for _, source := range []string{standard, standard, standard + numpy, standard + numpy} {
		for _, drawn := range strings.Fields(r.run(t, "state", "python3 -c '"+source+"'").Text) {
			if seen[drawn] {
				t.Errorf("%s came twice", drawn)
			}
			seen[drawn] = true
		}
	}
	if len(seen) != 4*4+2*3 {
		t.Errorf("drew %v", seen)
	}
}

// testPythonRunaways also has another user call Python all the while.
func testPythonRunaways(t *testing.T, r rig) {
	var bystander sync.WaitGroup
	done, served := make(chan struct{}), 0
	bystander.Go(func() {
		for {
			result, err := r.Run(t.Context(), agent.ThreadKey{UserID: "bob", ThreadID: "t"}, "python3 -c 'print(6 * 7)'")
			if err != nil || result.Text != "42\n" {
				t.Errorf("another user got %q, %v", result.Text, err)
			}
			served++
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	for source, want := range map[string]string{
		"kept = []\nwhile True: kept.append(bytearray(1 << 24))": "memory limit of 512 MiB",
		"import numpy; numpy.ones(1 << 27)":                      "memory limit of 512 MiB",
		"a = []\nfor _ in range(10**6): a = [a]\nrepr(a)":        "tack overflow",
		"def f(): f()\nf()":                                      "RecursionError: maximum recursion depth",
		"class A:\n def __getattr__(s, n): return s.a\nA().b":    "RecursionError: maximum recursion depth",
		"import functools, sys; sys.setrecursionlimit(10**9)\nf = functools.cache(lambda n: f(n + 1))\nf(0)": "stack overflow: over the limit of 32 MiB",
		"while True: open(\"large\", \"ab\").write(bytes(1 << 20))":                                          fmt.Sprint("limit of ", testQuota, " bytes in a thread's folder"),
		"kept = [open(f\"f{n}\", \"w\") for n in range(99)]":                                                 "limit of 64 open files",
		"while True: print(\"x\" * 99999)":                                                                   transcript.ErrOutput.Error(),
	} {
		r.expect(t, "runaways", "rm -f *; python3 -c '"+source+"'", want)
	}
	// The script never learns that its last write failed.
	r.expect(t, "runaways", fmt.Sprintf(`rm -f *; truncate -s %d full; python3 -c 'f = open("a", "w"); f.write("lost")'`, testQuota), "bytes in a thread's folder")

	short := open(t, Options{})
	short.expect(t, "loop", "python3 -c 'print(1)'", "1\n")
	short.provider.(*wasm).timeout = 2 * time.Second
	for _, endless := range []string{"while True: pass", `import re; re.match("(a*)*b", "a" * 99)`} {
		short.expect(t, "loop", "python3 -c 'print(\"begun\")\n"+endless+"'", "begun\n", "time limit of 2 seconds")
	}
	r.expect(t, "loop", `timeout 0.2 python3 -c 'import time; time.sleep(600)'; echo $?`, "124\n")
	close(done)
	if bystander.Wait(); served < 2 {
		t.Errorf("another user was served %d times", served)
	}
	if held, _ := r.common.Memory().Load(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

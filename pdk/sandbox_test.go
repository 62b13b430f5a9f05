package pdk_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/plugintest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestCompiledGuest(t *testing.T) {
	p := plugintest.Load(t, runtime.Source{Path: "pdk/testdata/guest", GrantAsked: true})
	tool := func(name, user string) string { return p.Must(bundle.Tool, name, user, "{}") }

	t.Run("reseeds math/rand and hash seeds", func(t *testing.T) {
		seen := map[string]bool{}
		for range 10 {
			for number := range strings.SplitSeq(tool("random", "owner"), ",") {
				seen[number] = true
			}
		}
		if !p.Contribution().Reseeds || len(seen) != 20 {
			t.Errorf("reseeds = %v, and 20 draws gave %d values", p.Contribution().Reseeds, len(seen))
		}
	})
	t.Run("links none of the powers that it doesn't use", func(t *testing.T) {
		module := string(guesttest.Wasm(t, "pdk/testdata/guest"))
		for _, f := range hostfuncs.Funcs() {
			unused := slices.Contains([]string{"http", "jobs", "webhooks", "model", "threads"}, f.Permission) ||
				slices.Contains([]string{"deerflow_refuse", "deerflow_present", "deerflow_user_secrets"}, f.Name)
			if imports := strings.Contains(module, f.Name); imports && unused || !imports && f.Permission == "shared_storage" {
				t.Errorf("it imports %s: %v", f.Name, imports)
			}
		}
	})
	t.Run("has timers that end with the call", func(t *testing.T) {
		if got := tool("timers", "owner") + tool("timers", "owner"); got != "00" {
			t.Errorf("timers left behind fired %s times", got)
		}
	})
	t.Run("shares storage between users", func(t *testing.T) {
		if got := tool("board", "owner") + tool("board", "other") + tool("board", "owner"); got != `null["owner in thread"]["other in thread"]` {
			t.Error(got)
		}
	})
	t.Run("says where it panicked", func(t *testing.T) {
		_, err := p.Call(bundle.Tool, "crash", "owner", "{}")
		if !errors.Is(err, runtime.ErrFailed) || !strings.Contains(err.Error(), "index out of range [0] with length 0\n\tmain.crash at ") ||
			strings.Count(err.Error(), "\n") != 1 {
			t.Error(err)
		}
	})
	t.Run("says which folders there are", func(t *testing.T) {
		if _, err := p.Call(bundle.Tool, "files", "owner", `{"do":"fail","name":"/var/notes"}`); !strings.Contains(fmt.Sprint(err), "only the folders /data") {
			t.Error(err)
		}
	})
	t.Run("uses package os on the thread's files", func(t *testing.T) { testFiles(t, p) })
}

func testFiles(t *testing.T, p *plugintest.Plugin) {
	p.Folders = hostfuncs.Folders{UserData: t.TempDir(), Skills: t.TempDir()}
	if err := os.WriteFile(filepath.Join(p.Folders.Skills, "SKILL.md"), []byte("skill"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"write", "outputs/报告.md", ""},
		{"append", "outputs/报告.md", ""},
		{"read", "/mnt/user-data/outputs/报告.md", "写!"},
		{"rename", "outputs/报告.md", ""},
		{"walk", ".", ". outputs outputs/报告.md.old"},
		{"read", "outputs/报告.md", "No such file or directory"},
		{"link", "outputs/link", "Operation not permitted"},
		{"read", "/mnt/skills/SKILL.md", "skill"},
		{"write", "/mnt/skills/SKILL.md", "Read-only file system"},
		{"read", "/etc/passwd", "Bad file number"},
		{"remove", "outputs", ""},
		{"walk", ".", "."},
		{"temporary", ".", "/tmp"},
		{"write", "/data/a/报告.md", ""},
		{"append", "/data/a/报告.md", ""},
		{"walk", "/data", ". a a/报告.md"},
		{"read", "/data/a/报告.md", "写!"},
		{"remove", "/data/a", ""},
		{"walk", "/data", "."},
	} {
		input, _ := json.Marshal(map[string]string{"do": c[0], "name": filepath.ToSlash(c[1])})
		if got, err := p.Call(bundle.Tool, "files", "owner", string(input)); got != fmt.Sprintf("%q", c[2]) {
			t.Errorf("%s %s: got %s, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

// Each of these would add to the size of every plugin.
func TestPDKImportsOnlyALittleOfTheStandardLibrary(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{.Standard}} {{.ImportPath}}", ".")
	list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		standard, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if standard != "true" && !strings.Contains(name, "/deerflow/pdk") || name == "net" || name == "crypto" || name == "regexp" {
			t.Errorf("pdk imports %s", name)
		}
	}
}

package bash

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// rig is a shell on a data folder of its own, with one skill.
type rig struct {
	*Shell
	common builtin.Options
}

func open(t testing.TB, o Options, changes ...func(*builtin.Options)) rig {
	t.Helper()
	common := builtin.Options{DataDir: t.TempDir(), SkillsDir: t.TempDir(), CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)}
	for _, change := range changes {
		change(&common)
	}
	write(t, filepath.Join(common.SkillsDir, "demo", "SKILL.md"), "A skill.\n")
	write(t, filepath.Join(common.SkillsDir, "off", "SKILL.md"), "Switched off.\n")
	common.HiddenSkills = func() []string { return []string{"off"} }
	s, err := Open(common, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return rig{s, common}
}

func write(t testing.TB, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func key(thread string) agent.ThreadKey { return agent.ThreadKey{UserID: "ann", ThreadID: thread} }

// folder is the host's path of a thread's /mnt/user-data.
func (r rig) folder(thread string) string { return filesOf(r.common.DataDir, key(thread)).HostDir() }

func (r rig) run(t testing.TB, thread, command string) agent.Result {
	t.Helper()
	result, err := r.Run(t.Context(), key(thread), command)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// expect runs a command line whose answer must have each of some texts.
func (r rig) expect(t testing.TB, thread, command string, texts ...string) agent.Result {
	t.Helper()
	result := r.run(t, thread, command)
	for _, text := range texts {
		if !strings.Contains(result.Text, text) {
			t.Errorf("%.200s\ngave %.600q\nwant %q in it", command, result.Text, text)
		}
	}
	return result
}

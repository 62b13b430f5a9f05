package tools_test

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

type args = map[string]any

// kit is a set of tools that a test's subtests share, so that its guests are loaded once.
type kit struct {
	tools.Options
	set *tools.Set
}

func options(t *testing.T) tools.Options {
	return tools.Options{DataDir: t.TempDir(), SkillsDir: t.TempDir(), CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)}
}

func newKit(t *testing.T, o tools.Options, set *tools.Set) kit {
	t.Cleanup(func() { at.Equal(t, set.Close(), nil) })
	return kit{o, set}
}

// rig has a model call the tools, on a thread of its own.
type rig struct {
	*testing.T
	kit
	agent *at.Fixture
	key   agent.ThreadKey
}

func (k kit) rig(t *testing.T) rig {
	f := at.New(t)
	f.Tools, f.Threads = k.set.Tools, nil
	return rig{t, k, f, agent.ThreadKey{UserID: "owner", ThreadID: t.Name()}}
}

func (k kit) run(t *testing.T, name string, test func(rig)) {
	t.Run(name, func(t *testing.T) { test(k.rig(t)) })
}

func call(tool string, a args) modeltest.Call {
	encoded, _ := json.Marshal(a)
	return modeltest.Call{Name: tool, Args: string(encoded)}
}

// together makes the calls of one reply. Whatever they are, no path of the host may reach the model.
func (r rig) together(calls ...modeltest.Call) []agent.Message {
	r.Helper()
	r.agent.Server.Push(modeltest.Reply{Calls: calls}, modeltest.Say("done"))
	in := at.Ask("go")
	in.Principal, in.ThreadID = identity.Principal{UserID: r.key.UserID}, r.key.ThreadID
	results := r.agent.Run(in).State.Messages[2:][:len(calls)]
	for _, sent := range r.agent.LastRequest().Messages {
		at.Lacks(r, sent.Text, filepath.Base(filepath.Dir(r.DataDir)), guesttest.Root())
	}
	return results
}

// gives makes a call that must succeed.
func (r rig) gives(tool string, a args) string {
	r.Helper()
	result := r.together(call(tool, a))[0]
	if result.IsError {
		r.Errorf("%s %.200v: %s", tool, a, result.Text)
	}
	return result.Text
}

func (r rig) says(tool string, a args, want string) {
	r.Helper()
	if got := r.gives(tool, a); got != want {
		r.Errorf("%s %.200v\n got %.1000q\nwant %.1000q", tool, a, got, want)
	}
}

// refuses makes a call that must fail, for a reason that has the given words.
func (r rig) refuses(tool string, a args, words ...string) string {
	r.Helper()
	result := r.together(call(tool, a))[0]
	if !result.IsError || !strings.HasPrefix(result.Text, "Error: ") {
		r.Errorf("%s %.200v was not refused: %.500s", tool, a, result.Text)
	}
	at.Contains(r, result.Text, words...)
	return result.Text
}

func (r rig) files() threadfiles.Thread {
	return threadfiles.Store{Dir: r.DataDir}.Of(r.key.UserID, r.key.ThreadID)
}

func (r rig) hostPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "/mnt/skills/"); ok {
		return filepath.Join(r.SkillsDir, rest)
	}
	return filepath.Join(r.files().HostDir(), strings.TrimPrefix(path, threadfiles.Mount))
}

// put writes a file behind the tools' backs, and gives its path.
func (r rig) put(path, content string) string {
	r.Helper()
	r.ok(os.MkdirAll(filepath.Dir(r.hostPath(path)), 0o700))
	r.ok(os.WriteFile(r.hostPath(path), []byte(content), 0o600))
	return path
}

func (r rig) holds(path, want string) {
	r.Helper()
	if got, err := os.ReadFile(r.hostPath(path)); err != nil || string(got) != want {
		r.Errorf("%s holds %.200q (%v), want %.200q", path, got, err, want)
	}
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

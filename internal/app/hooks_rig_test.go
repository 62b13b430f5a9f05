package app

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const allHooks = "hooks: [before_model, before_tool, after_tool, after_run]"

// hookRig is a deployment that has copies of the plugin in testdata/hooks.
type hookRig struct {
	*App
	dir   string
	model *modeltest.Server

	mu  sync.Mutex
	log strings.Builder
	ran []string // the arguments of each call of the tool echo
}

// hookRecord is the record of a copy with the namespace test.NAME.
func hookRecord(name, rest string) string {
	return fmt.Sprintf("\n- {name: %s, use: BUNDLE, config: {as: test.%[1]s}, %s}", name, rest)
}

// newHookRig writes a configuration, in which MODEL stands for the model's entry. Open starts it.
func newHookRig(t *testing.T, model *modeltest.Server, config string) *hookRig {
	r := &hookRig{dir: t.TempDir(), model: model}
	config = strings.NewReplacer("MODEL", model.YAML("default"), "BUNDLE", fmt.Sprintf("%q", guesttest.Bundle(t, "internal/app/testdata/hooks"))).Replace(config)
	if err := os.WriteFile(filepath.Join(r.dir, "config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = os.Symlink(guesttest.CacheDir(t), filepath.Join(r.dir, "cache")) // only saves time
	t.Cleanup(func() {
		if r.App != nil {
			r.Close()
		}
	})
	return r
}

func (r *hookRig) tryOpen() (err error) {
	echo := agent.NewTool("echo", "Repeats.", func(_ context.Context, call agent.Call, in struct {
		Text string `json:"text"`
	}) (agent.Result, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ran = append(r.ran, in.Text)
		return agent.Result{Text: in.Text, Artifact: call.Args}, nil
	})
	pay := echo
	pay.Name = "pay"
	r.App, err = Open(context.Background(), Options{
		ConfigPath: filepath.Join(r.dir, "config.yaml"), DataDir: r.dir, Logger: slog.New(slog.NewTextHandler(r, nil)), Tools: []agent.Tool{echo, pay},
	})
	return err
}

func (r *hookRig) open(t *testing.T) *hookRig {
	t.Helper()
	if err := r.tryOpen(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *hookRig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *hookRig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// hookUser is one user of a rig, with one thread.
type hookUser struct {
	*testing.T
	*hookRig
	key     agent.ThreadKey
	options AgentOptions
}

// as runs a subtest for a user of its own.
func (r *hookRig) as(t *testing.T, name string, test func(hookUser)) {
	t.Run(name, func(t *testing.T) {
		r.ran = nil
		test(hookUser{T: t, hookRig: r, key: agent.ThreadKey{UserID: strings.ReplaceAll(name, " ", "-"), ThreadID: "thread"}})
	})
}

type hookRule struct{ On, When, Do, Text string }

func (u hookUser) action(plugin, name string, input any) json.RawMessage {
	u.Helper()
	text, _ := json.Marshal(input)
	result, err := u.Registry.Call(u.Context(), runtime.Call{
		Kind: bundle.Action, Namespace: "test." + plugin, Name: name, Input: text, Principal: identity.Principal{UserID: u.key.UserID},
	})
	if err != nil {
		u.Error(err)
	}
	return result
}

func (u hookUser) rules(plugin string, rules ...hookRule) {
	u.Helper()
	u.action(plugin, "rules", map[string]any{"Rules": append([]hookRule{}, rules...)})
}

// seen gives the inputs of a plugin's hook at a point.
func (u hookUser) seen(plugin, on string) (inputs []string) {
	var all []string
	_ = json.Unmarshal(u.action(plugin, "seen", struct{}{}), &all)
	for _, entry := range all {
		if input, ok := strings.CutPrefix(entry, on+" "); ok {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

func (u hookUser) await(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatal("gave up waiting until " + what)
		}
	}
}

func (u hookUser) run(in agent.Input, replies ...modeltest.Reply) (last agent.Checkpoint, err error) {
	u.model.Push(replies...)
	in.Principal.UserID, in.ThreadID = u.key.UserID, u.key.ThreadID
	for event, failure := range u.Stream(u.Context(), u.options, in) {
		if event.Checkpoint != nil {
			last = *event.Checkpoint
		}
		err = failure
	}
	return last, err
}

func saying(text string) agent.Input {
	return agent.Input{Messages: []agent.Message{agent.Human(text)}}
}

func (u hookUser) must(in agent.Input, replies ...modeltest.Reply) agent.Checkpoint {
	u.Helper()
	last, err := u.run(in, replies...)
	if err != nil {
		u.Fatal(err)
	}
	return last
}

// result has the model make one call, and gives what it is told.
func (u hookUser) result(tool, args string) string {
	u.Helper()
	u.must(saying("Go."), modeltest.CallTool(tool, args), modeltest.Say("Done."))
	return u.request().Last().Text
}

// question has the model make one call, which must wait for the user.
func (u hookUser) question(tool, args string) string {
	u.Helper()
	return u.asked(u.must(saying("Go."), modeltest.CallTool(tool, args)))
}

func (u hookUser) asked(last agent.Checkpoint) string {
	u.Helper()
	if len(last.Interrupts) != 1 {
		u.Fatalf("want one question, got %v after %q", last.Interrupts, last.State.Messages[len(last.State.Messages)-1].Text)
	}
	return string(last.Interrupts[0].Value)
}

func (u hookUser) answer(answer string) string {
	u.Helper()
	u.must(agent.Input{Resume: json.RawMessage(answer)}, modeltest.Say("Done."))
	return u.request().Last().Text
}

func (u hookUser) request() modeltest.Request {
	requests := u.model.Requests()
	return requests[len(requests)-1]
}

func (u hookUser) call(tool, input string, approved bool) (string, error) {
	output, err := u.CallTool(u.Context(), ToolCall{
		Principal: identity.Principal{UserID: u.key.UserID}, Namespace: "test.a", Name: tool, Input: []byte(input), Approved: approved,
	})
	return string(output), err
}

func (u hookUser) has(got any, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			u.Errorf("%q is not in: %.2000s", part, fmt.Sprint(got))
		}
	}
}

func (u hookUser) lacks(got any, part string) {
	u.Helper()
	if strings.Contains(fmt.Sprint(got), part) {
		u.Errorf("%q is in: %.2000s", part, fmt.Sprint(got))
	}
}

func (u hookUser) same(got []string, want ...string) {
	u.Helper()
	if !slices.Equal(got, want) {
		u.Errorf("got %q, want %q", got, want)
	}
}

func textsOf(r modeltest.Request) (texts []string) {
	for _, m := range r.Messages {
		texts = append(texts, m.Text)
	}
	return texts
}

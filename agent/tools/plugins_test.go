package tools_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func TestPluginTools(t *testing.T) {
	f := at.New(t)
	registry, err := runtime.New(runtime.Options{CacheDir: guesttest.CacheDir(t), Logger: f.Logger})
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	path := guesttest.Bundle(t, "agent/tools/testdata/guest")
	load := func(config map[string]any) {
		if _, err := registry.Load(t.Context(), []runtime.Source{{Name: "guest", Path: path, Config: config, GrantAsked: true, Required: true}}); err != nil {
			t.Fatal(err)
		}
	}
	options := tools.PluginOptions{DataDir: t.TempDir(), Logger: f.Logger}
	act, other := bundle.ToolName("test.clash", "act"), bundle.ToolName("test.clash", "other")
	names := func(list []agent.Tool, err error) (all []string) {
		at.Equal(t, err, nil)
		for _, tool := range list {
			all = append(all, tool.Name)
		}
		return all
	}
	call := func(args string) agent.Message {
		f.Server.Push(at.Calls(act+" "+args), modeltest.Say("done"))
		in := at.Ask("go")
		in.Principal, in.ThreadID = identity.Principal{UserID: "owner", IsAdmin: true}, "thread"
		messages := f.Run(in).State.Messages
		return messages[len(messages)-2]
	}

	load(map[string]any{"enabled": true})
	f.Middleware = middleware.Standard(middleware.Options{DataDir: options.DataDir})
	f.Tools, err = tools.FromPlugins(registry, options)
	at.Equal(t, names(f.Tools, err), []string{act, other})

	t.Run("the model gets JSON text, and the plugin only the user's id", func(t *testing.T) {
		at.Equal(t, call(`{"do":"echo","text":"你好 <b>"}`).Text, `["你好 <b>","owner",false,"thread"]`)
	})
	t.Run("a plugin's files are its thread's", func(t *testing.T) {
		call(`{"do":"write","text":"made"}`)
		file, _, err := threadfiles.Store{Dir: options.DataDir}.Of("owner", "thread").Open("/mnt/user-data/outputs/made.txt")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		content, _ := io.ReadAll(file)
		at.Equal(t, string(content), "made")
	})
	t.Run("a failure has a generic text, and its cause is logged", func(t *testing.T) {
		for args, want := range map[string]string{
			`{"do":{}}`: `Invalid plugin tool input. It does not fit the schema: at "/do": got object, want string`,
			`{"do":"` + strings.Repeat("x", 256<<10) + `"}`: "Invalid plugin tool input.",
			`{"do":"overflow"}`:                             "Plugin result exceeds 64 KiB.",
			`{"do":"refuse"}`:                               "Plugin tool unavailable or input rejected.",
			`{"do":"fail"}`:                                 "Plugin tool unavailable or input rejected.",
		} {
			result := call(args)
			at.Equal(t, []any{result.Text, result.IsError}, []any{want, true})
			at.Equal(t, f.Threads.Delete(t.Context(), at.Key), nil)
		}
		at.Contains(t, f.Log(), "plugin=test.clash tool=act", "private detail")
	})
	t.Run("an agent that is limited to groups gets only their tools", func(t *testing.T) {
		at.Equal(t, names(prompt.Agent{ToolGroups: []string{"extensions"}}.Tools(f.Tools), nil), []string{act})
		at.Equal(t, names(prompt.Agent{ToolGroups: []string{"web", "bash"}}.Tools(f.Tools), nil), []string{other})
	})
	t.Run("an ordinary tool keeps its name", func(t *testing.T) {
		options := options
		options.Ordinary = []agent.Tool{{Name: act}}
		at.Equal(t, names(tools.FromPlugins(registry, options)), []string{other})
		at.Contains(t, f.Log(), "plugin tool skipped", "test.clash/act")
	})
	t.Run("a disabled plugin's tools reach no agent, and fail in one that has them", func(t *testing.T) {
		load(map[string]any{"enabled": false})
		at.Equal(t, names(tools.FromPlugins(registry, options)), "[]")
		at.Equal(t, call(`{"do":"echo"}`).Text, "Plugin disabled by administrator.")
	})
	t.Run("two plugin tools with one name are an error", func(t *testing.T) {
		// The first 12 digits of these names' hashes are the same.
		clashing := []string{"a_name_that_is_cut_short_1007bb0f9f3d", "a_name_that_is_cut_short_d63a3309bff4"}
		load(map[string]any{"enabled": true, "more": clashing})
		_, err := tools.FromPlugins(registry, options)
		at.Contains(t, fmt.Sprint(err), clashing...)
	})
}

func TestTheTextOfAModuleForMCPReachesTheModelUnquoted(t *testing.T) {
	o := options(t)
	registry, err := runtime.New(runtime.Options{CacheDir: o.CacheDir, Logger: o.Logger})
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	path := filepath.Join(t.TempDir(), "tools.wasm")
	at.Equal(t, os.WriteFile(path, guesttest.Wasm(t, "testdata/guests/mcptools"), 0o600), nil)
	_, err = registry.Load(t.Context(), []runtime.Source{{Path: path, Config: args{"enabled": true}, Required: true}})
	at.Equal(t, err, nil)
	offered, err := tools.FromPlugins(registry, tools.PluginOptions{})
	at.Equal(t, err, nil)
	kit{o, &tools.Set{Tools: offered}}.rig(t).says(bundle.ToolName("tools", "say"), args{"text": "\"a\"\n", "times": 2}, "\"a\"\n\"a\"\n")
}

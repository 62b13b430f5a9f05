package pdktest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

type none = struct{}

var monday = time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)

// hostOf grants a plugin all that it asks for.
func hostOf(t *testing.T, p pdk.Plugin, options pdktest.Options) *pdktest.Host {
	t.Helper()
	p.Namespace, p.Title = "test.powers", "Powers"
	var asked hostfuncs.Permissions
	text, err := json.Marshal(p.Permissions)
	must(t, errors.Join(err, json.Unmarshal(text, &asked)))
	options.Grant, options.Now = options.Grant.With(asked), monday
	return pdktest.New(t, p, options)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// digest uses a setting, a user secret, the model and a run, from a job.
func digest(c *pdk.Call, _ none) (string, error) {
	r, err := c.Fetch(pdk.Request{URL: "https://api.example/" + c.Settings().String("repo"), Header: pdk.Header{"Authorization": {pdk.Secret("token")}}})
	if errors.Is(err, pdk.ErrNotFound) {
		return "", fmt.Errorf("private detail: %w", pdk.Refuse("Add your token."))
	}
	var summary struct {
		Line string `json:"line" max:"20"`
	}
	if err == nil {
		_, err = c.ModelInto(pdk.ModelRequest{Messages: []pdk.ModelMessage{{Role: "user", Content: string(r.Body)}}}, &summary)
	}
	if err == nil {
		_, err = c.StartRun(pdk.RunRequest{Prompt: summary.Line})
	}
	return summary.Line, err
}

func TestAJobRunsAsItsUserWhenTheClockReachesIt(t *testing.T) {
	h := hostOf(t, pdk.Plugin{
		Fields: []pdk.Field{{Key: "repo", Title: "Repository", Default: "all", Scope: "user"}},
		Permissions: pdk.Permissions{
			Jobs: true, Model: true, Threads: "run", HTTP: []string{"api.example"},
			UserSecrets: map[string]pdk.UserSecret{"token": {Hosts: []string{"api.example"}}},
		},
		Handlers: []pdk.Handler{pdk.Job("digest", digest), pdk.Action("start", func(c *pdk.Call, _ none) (pdk.ScheduledJob, error) {
			return c.Schedule(pdk.Schedule{Handler: "digest", Cron: "0 9 * * *"})
		})},
	}, pdktest.Options{
		HTTP: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("Authorization") == "ann-token")
		}),
		Model: func(r pdk.ModelRequest) (string, error) {
			expect(t, string(r.Schema), `{"type":"object","properties":{"line":{"type":"string","maxLength":20}},"required":["line"],"additionalProperties":false}`)
			return `{"line": "` + r.Messages[0].Content + `"}`, nil
		},
	})
	ann, bob, nine := h.As("ann"), h.As("bob"), monday.Add(time.Hour)
	must(t, errors.Join(ann.SetSetting("repo", "tea"), ann.SetSecret("token", "ann-token"), ann.Action("start", nil, nil), bob.Action("start", nil, nil)))
	if ann.SetSetting("repo", 7) == nil || ann.SetSecret("other", "x") == nil {
		t.Error("a user set what the plugin does not have")
	}
	if attempts, err := h.Wait(59 * time.Minute); attempts != nil || err != nil {
		t.Fatal(attempts, err)
	}
	attempts, err := h.Wait(time.Minute)
	if len(attempts) != 2 || pdktest.Refusal(err) != "Add your token." || !errors.Is(attempts[1].Err, pdk.ErrInvalid) {
		t.Fatal(attempts, err)
	}
	expect(t, attempts[0], pdktest.Attempt{UserID: "ann", Key: "digest", Handler: "digest", JobResult: pdk.JobResult{At: nine, OK: true, Text: "/tea true"}})
	expect(t, []any{h.Now(), ann.Jobs()[0].Due, bob.Jobs()[0].Last.Text}, []any{nine, nine.Add(24 * time.Hour), "Add your token."})
	if runs := ann.Runs(); len(runs) != 1 || runs[0].Prompt != "/tea true" || bob.Runs() != nil {
		t.Error(runs, bob.Runs())
	}
}

func TestAHookStartsOneRunForAKey(t *testing.T) {
	note := func(c *pdk.Call, p pdk.Prompt) (pdk.PromptChange, error) {
		_, err := c.StartRun(pdk.RunRequest{Prompt: "for " + p.Purpose(), ThreadID: "log", NewThread: true, Key: "once"})
		return pdk.PromptChange{}, err
	}
	h := hostOf(t, pdk.Plugin{Permissions: pdk.Permissions{Hooks: []string{"before_model"}, Threads: "run"}, Handlers: []pdk.Handler{pdk.BeforeModel("note", note)}}, pdktest.Options{})
	must(t, errors.Join(h.As("ann").Hook("note", `{"purpose": "title"}`, nil), h.As("ann").Hook("note", nil, nil)))
	_, err := h.Wait(0)
	if runs := h.As("ann").Runs(); err != nil || len(runs) != 1 || runs[0].RunRequest != (pdk.RunRequest{Prompt: "for title", ThreadID: "log", NewThread: true}) {
		t.Error(runs, err)
	}
}

func TestAJobThatNeverRestsEndsTheWait(t *testing.T) {
	again := func(c *pdk.Call, _ none) (none, error) {
		_, err := c.Schedule(pdk.Schedule{Handler: "again"})
		return none{}, err
	}
	h := hostOf(t, pdk.Plugin{Permissions: pdk.Permissions{Jobs: true}, Handlers: []pdk.Handler{pdk.Job("again", again)}}, pdktest.Options{})
	must(t, h.As("ann").Job("again", nil, nil))
	if _, err := h.Wait(0); err == nil || !strings.Contains(err.Error(), "schedule itself with no delay") {
		t.Error(err)
	}
}

func TestHooksAndWebhooksPassTheHostsChecks(t *testing.T) {
	p := pdk.Plugin{
		Permissions: pdk.Permissions{Hooks: []string{"before_tool"}, Webhooks: true, Secrets: []string{"key"}},
		Handlers: []pdk.Handler{
			pdk.BeforeTool("guard", func(c *pdk.Call, use pdk.ToolUse) (pdk.Verdict, error) {
				switch use.Tool {
				case "list":
					return pdk.ReplaceArgs([]int{1}), nil
				case "panic":
					panic("on purpose")
				}
				return pdk.Deny(use.Tool + string(use.Args) + c.ThreadID()), nil
			}),
			pdk.Webhook("push", func(_ *pdk.Call, r pdk.WebhookRequest) (pdk.WebhookAnswer, error) {
				return pdk.WebhookAnswer{JSON: []string{r.Method, string(r.Body)}}, nil
			}).WithVerify(pdk.Verify{Secret: "key", Header: "x-sig"}),
		},
	}
	ann := hostOf(t, p, pdktest.Options{Grant: hostfuncs.Grant{Secrets: map[string]hostfuncs.Secret{"key": {Value: "k", Hosts: []string{"a.example"}}}}}).As("ann")
	var verdict map[string]string
	must(t, ann.Hook("guard", `{"tool": "bash"}`, &verdict))
	expect(t, verdict, map[string]string{"deny": "bash{}thread"})
	for input, want := range map[string]string{`{"tool": "list"}`: "returns null, or", `{"name": "ls"}`: `unknown field "name"`, `{"tool": "panic"}`: "on purpose\n\t"} {
		if err := ann.Hook("guard", input, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hooks.go") {
			t.Errorf("%s: %v", input, err)
		}
	}
	for key, want := range map[string]pdk.WebhookAnswer{"k": {Status: 200, JSON: json.RawMessage(`["POST","茶"]`)}, "other": {Status: 403}, "": {Status: 403}} {
		answer, err := ann.Webhook("push", pdk.WebhookRequest{Body: []byte("茶")}, key)
		expect(t, []any{answer, err}, []any{want, nil})
	}

	p.Namespace, p.Title = "test.powers", "Powers"
	if err := pdktest.New(t, p, pdktest.Options{}).As("ann").Hook("guard", nil, nil); !errors.Is(err, pdk.ErrDenied) {
		t.Errorf("with no grant: %v", err)
	}
	p.Permissions.Hooks = nil
	if _, err := pdktest.Install(t, p, pdktest.Options{}); err == nil || !strings.Contains(err.Error(), `add "before_tool" to permissions.hooks`) {
		t.Errorf("with no permission: %v", err)
	}
}

func TestOldDataIsMigratedOnceBeforeAnyCall(t *testing.T) {
	var seen []string
	h := hostOf(t, pdk.Plugin{DataVersion: 3, Handlers: []pdk.Handler{
		pdk.Tool("raise", "Counts.", raise),
		pdk.Migrate(func(c *pdk.Call, from, to int) error {
			text, err := os.ReadFile(c.Path("/data/old/a.txt"))
			seen = append(seen, fmt.Sprintf("%s %d %d %s", c.Principal().UserID, from, to, text))
			return errors.Join(err, c.Storage().Put("n", 10))
		}),
	}}, pdktest.Options{})
	must(t, h.As("ann").Migrate(2, map[string]any{"n": 1, "/data/old/a.txt": []byte("茶")}))
	if h.As("bob").Migrate(1, map[string]any{"n": 1}) == nil || h.As("bob").Tool("raise", nil, nil) == nil {
		t.Error("a call ran on data that is not migrated")
	}
	var ann, carl int
	must(t, errors.Join(h.As("ann").Tool("raise", nil, &ann), h.As("carl").Tool("raise", nil, &carl)))
	expect(t, []any{ann, carl, seen}, []any{11, 1, []string{"ann 2 3 茶", "bob 1 3 ", "bob 1 3 "}})
}

func TestAToolReadsGivenConversationsAndPresentsFiles(t *testing.T) {
	export := func(c *pdk.Call, in order) (string, error) {
		thread, err := c.Thread(in.Do, 0, "")
		if err != nil {
			return "", err
		}
		content, err := c.ThreadFile(thread.ID, thread.Outputs[0])
		return thread.Messages[0].Content + string(content), errors.Join(err, os.WriteFile(c.Path("outputs/copy.md"), content, 0o600), c.Present("outputs/copy.md"))
	}
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "outputs"), 0o700))
	h := hostOf(t, pdk.Plugin{Permissions: pdk.Permissions{Threads: "read", Files: "write"}, Handlers: []pdk.Handler{pdk.Tool("export", "Exports.", export)}},
		pdktest.Options{UserData: dir})
	ann, bob := h.As("ann"), h.As("bob")
	ann.AddThread(pdk.Thread{ID: "tea", Messages: []pdk.Message{{Type: "human", Content: "Brew "}}}, map[string]string{"outputs/a.md": "茶"})
	var got string
	must(t, ann.Tool("export", order{"tea"}, &got))
	if err := bob.Tool("export", order{"tea"}, nil); !errors.Is(err, pdk.ErrNotFound) || pdktest.Refusal(err) != "" {
		t.Errorf("another user got %v", err)
	}
	expect(t, []any{got, ann.Presented(), len(bob.Presented())}, []any{"Brew 茶", []string{"/mnt/user-data/outputs/copy.md"}, 0})
}

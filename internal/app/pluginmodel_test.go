package app

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const (
	askForText   = `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi."}],"max_tokens":1000}`
	askForObject = `{"messages":[{"role":"user","content":"Count."}],"max_tokens":1000,"schema":{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}}`
)

func (u hookUser) askModel(plugin, request string) string {
	u.Helper()
	return string(u.action(plugin, "model", map[string]string{"Request": request}))
}

func (u hookUser) used(plugin string) int64 {
	u.Helper()
	p, _ := u.Registry.Plugin("test." + plugin)
	use, err := u.ModelUse(u.Context(), p, u.key.UserID)
	if err != nil {
		u.Fatal(err)
	}
	return use.Used
}

func TestAPluginAsksEachProviderForTextAndForAnObject(t *testing.T) {
	servers, entries, records := map[string]*modeltest.Server{}, "", ""
	for name, protocol := range map[string]modeltest.Protocol{"chat": modeltest.Chat, "responses": modeltest.Responses, "claude": modeltest.Anthropic, "ollama": modeltest.Ollama} {
		servers[name] = modeltest.New(t, protocol)
		entry := servers[name].YAML(name)
		if protocol == modeltest.Ollama {
			entry = strings.Replace(entry, "}", ", num_ctx: 8192}", 1)
		}
		entries, records = entries+", "+entry, records+hookRecord(name, "grant: {model: {name: "+name+"}}")
	}
	r := newHookRig(t, modeltest.New(t, modeltest.Chat), "models: [MODEL"+entries+"]\nplugins:"+records).open(t)
	for name, server := range servers {
		r.as(t, name, func(u hookUser) {
			server.Push(modeltest.Reply{Text: "Hello.", InputTokens: 30, OutputTokens: 5}, modeltest.CallTool("answer", `{"n":"3"}`), modeltest.Say("```json\n{\"n\": 4}\n```"),
				modeltest.CallTool("answer", `{"m":1}`), modeltest.Say("Four."), modeltest.Reply{Text: "Hel", OutOfTokens: true})
			u.same([]string{u.askModel(name, askForText)}, `{"text":"Hello.","model":"`+name+`","usage":{"input_tokens":30,"output_tokens":5,"total_tokens":35}}`)
			u.has(string(server.Requests()[0].Body), ":1000", "Be brief.")
			u.has(u.askModel(name, askForObject), `"json":{"n":3}`)
			if forced := server.Requests()[1].Forced; forced == (name == "ollama") {
				u.Errorf("the call was forced: %t", forced)
			}
			u.has(u.askModel(name, askForObject), `"json":{"n":4}`)
			u.has(u.askModel(name, askForObject), "the model's reply does not fit the schema")
			u.has(u.askModel(name, askForObject), "the model's reply is not a JSON object")
			u.has(u.askModel(name, askForText), "cut off")
		})
	}
}

func TestAPluginsUseOfTheModelIsBounded(t *testing.T) {
	r := newHookRig(t, modeltest.New(t, modeltest.Chat), "models: [MODEL]\nplugins:"+
		hookRecord("a", "grant: {model: {daily_tokens: 3000}}")+hookRecord("ungranted", "grant: {}")).open(t)

	r.as(t, "refusals", func(u hookUser) {
		u.has(u.askModel("ungranted", askForText), "denied=true")
		for request, want := range map[string]string{
			`{"messages":[{"role":"tool","content":"Hi."}]}`: "role is system, user or assistant", `{"messages":[]}`: "must end with",
			`{"messages":[{"role":"user","content":" "}]}`:                                   "all blank",
			`{"messages":[{"role":"user","content":"Hi."}],"max_tokens":-1}`:                 "negative",
			`{"messages":[{"role":"user","content":"Hi."}],"schema":{"type":"array"}}`:       "top level",
			`{"messages":[{"role":"user","content":"` + strings.Repeat("x", 20_000) + `"}]}`: "limit=true",
		} {
			u.has(u.askModel("a", request), want)
		}
		if len(u.model.Requests()) > 0 || u.used("a") > 0 {
			u.Error("a refused request was sent or charged")
		}
	})
	r.as(t, "failures count and tell nothing", func(u hookUser) {
		u.model.Push(modeltest.Reply{Status: 401, Error: "Incorrect key sk-private"}, modeltest.Reply{Text: "No.", Filtered: true}, modeltest.Reply{Text: "Well, ", Cut: true})
		u.same([]string{u.askModel("a", askForText)}, `"limit=false denied=false: the model's provider failed; the server's log has the cause"`)
		if used := u.used("a"); used == 0 || used > 100 {
			u.Errorf("a request that was turned away counts as %d", used)
		}
		u.has(u.askModel("a", askForText), "content filter")
		u.has(u.askModel("a", askForText), "provider failed")
		if used := u.used("a"); used < 1000 {
			u.Errorf("after a reply that broke off, %d are used", used)
		}
		u.has(u.logged(), "audit=plugin_model")
		metrics := httptest.NewRecorder()
		u.Observer.Metrics().ServeHTTP(metrics, httptest.NewRequest("GET", "/", nil))
		u.has(metrics.Body, `deerflow_plugin_model_tokens_total{direction="output",model="default",plugin="test.a"} 1`)
	})
	r.as(t, "concurrent and abandoned requests", func(u hookUser) {
		u.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Hold: make(chan struct{})} })
		var (
			request hostfuncs.ModelRequest
			calls   sync.WaitGroup
			refused atomic.Int32
			before  = len(u.model.Requests())
		)
		_ = json.Unmarshal([]byte(askForText), &request)
		ctx, cancel := context.WithCancel(u.Context())
		for range 20 {
			calls.Go(func() {
				_, err := u.App.askModel(ctx, hostfuncs.Caller{Namespace: "test.a", UserID: u.key.UserID}, hostfuncs.ModelGrant{DailyTokens: 3000}, request)
				if hostfuncs.Status(err) == 4 {
					refused.Add(1)
				}
			})
		}
		u.await("each is sent or refused", func() bool { return int(refused.Load())+len(u.model.Requests())-before == 20 })
		cancel()
		calls.Wait()
		if used := u.used("a"); refused.Load() != 17 || used < 2900 || used > 3000 {
			u.Errorf("%d were refused, and %d tokens are used", refused.Load(), used)
		}
		u.has(u.askModel("a", askForText), "limit=true", "daily budget of 3000")
	})
	r.as(t, "counted with the user's runs", func(u hookUser) {
		if err := u.Store.AddUser(u.Context(), record.User{ID: u.key.UserID, Email: "counted@example.com"}, record.Password{}); err != nil {
			u.Fatal(err)
		}
		u.must(saying("Hi."), modeltest.Reply{Text: "Hello.", InputTokens: 100, OutputTokens: 10})
		u.model.Push(modeltest.Reply{Text: "Hello.", InputTokens: 20, OutputTokens: 2})
		u.askModel("a", askForText)
		if _, total, err := u.Store.ModelUse(u.Context(), u.key.UserID); total != (record.ModelUse{Input: 120, Output: 12}) || err != nil {
			u.Errorf("the user has spent %+v, %v", total, err)
		}
	})
	r.as(t, "a new day", func(u hookUser) {
		_ = u.Store.UpdatePluginItem(u.Context(), hostfuncs.Caller{Namespace: "test.a", UserID: u.key.UserID}, modelUseItem, func([]byte) ([]byte, error) {
			return []byte(`{"day":"2020-01-01","used":3000}`), nil
		})
		u.model.Push(modeltest.Reply{Text: "Hello.", InputTokens: 2000, OutputTokens: 500}, modeltest.Reply{Text: "Hel", OutOfTokens: true})
		u.has(u.askModel("a", askForText), "Hello.")
		u.same([]string{fmt.Sprint(u.used("a"))}, "2500")
		u.has(u.askModel("a", askForText), "limit=true", "cut off where")
		u.lacks(string(u.request().Body), ":1000")
	})
}

// This is the Go guest of the conformance suite. The folders beside it hold its twins.
package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

var plugin = pdk.Plugin{
	Namespace: "test.conformance", Title: "Conformance", Description: "Uses all of a PDK.", Version: "1.0.0", DataVersion: 3,
	Fields: []pdk.Field{
		{Key: "loud", Title: "Loud", Default: false},
		{Key: "size", Title: "Size", Description: "How many.", Default: 3, Min: new(1), Max: new(9)},
		{Key: "word", Title: "Word", Default: "茶", MaxLength: 4},
		{Key: "cups", Title: "Cups", Default: 1, Max: new(5), Scope: "user"},
	},
	Frontend: pdk.Frontend{Module: "conformance.v1", Code: `export default {apiVersion: 1, module: "conformance.v1"};`, PublicFields: []string{"size"}},
	Permissions: pdk.Permissions{
		HTTP: []string{"*.example.com"}, Secrets: []string{"token"}, Files: "write", SharedStorage: true,
		Hooks: []string{"before_model", "before_tool", "after_tool", "after_run"}, Jobs: true, Webhooks: true, Model: true, Threads: "run",
		UserSecrets: map[string]pdk.UserSecret{
			"account": {Title: "Account", Description: "Yours.", Hosts: []string{"api.example.com"}, OAuth: &pdk.OAuth{
				AuthorizeURL: "https://id.example.com/authorize", TokenURL: "https://id.example.com/token", Scopes: []string{"read"},
			}},
			"signing": {Title: "Signing key"},
		},
	},
	Handlers: []pdk.Handler{
		pdk.Action("echo", echo),
		pdk.Action("order", place),
		pdk.Action("about", about),
		pdk.Action("system", system),
		pdk.Action("store", store),
		pdk.Action("fetch", fetch),
		pdk.Action("mine", mine),
		pdk.Action("refuse", refuse),
		pdk.Action("jobs", jobs),
		pdk.Action("url", url),
		pdk.Action("model", model),
		pdk.Action("threads", threads),
		pdk.Tool("order", "Checks an order.", place),
		pdk.Tool("about", "Describes the call.", about),
		pdk.Tool("repeat", "Repeats a letter.", repeat).WithGroup("letters").
			WithSchema(`{"type":"object","properties":{"times":{"type":"integer","multipleOf":2}}}`),
		pdk.Tool("file", "Works on a file.", file),
		pdk.Tool("refuse", "Refuses.", refuse),
		pdk.Tool("present", "Presents a file.", present),
		pdk.BeforeModel("prompt", beforeModel),
		pdk.BeforeTool("guard", beforeTool),
		pdk.AfterTool("redact", afterTool),
		pdk.AfterRun("tally", afterRun),
		pdk.Job("tick", tick),
		pdk.Webhook("open", receive),
		pdk.Webhook("signed", receive).WithVerify(pdk.Verify{Secret: "signing", Header: "X-Signature", Prefix: "v1=", Algorithm: "sha512", Encoding: "base64"}),
		pdk.Migrate(migrate),
	},
	Install: func(_ *pdk.Plugin, config json.RawMessage) error {
		if err := json.Unmarshal(config, &private); err != nil || private.Motto != "refuse" {
			return err
		}
		return errors.New("the motto is refused")
	},
}

var (
	private struct{ Motto string }
	calls   int
)

func init() { pdk.Register(plugin) }
func main() {}

func echo(_ *pdk.Call, in json.RawMessage) (json.RawMessage, error) { return in, nil }

type order struct {
	Name  string   `json:"name" min:"1" max:"4" description:"Who it is for."`
	Count *int     `json:"count,omitempty" min:"1" max:"9"`
	State string   `json:"state,omitempty" enum:"open,closed"`
	Tags  []string `json:"tags,omitempty" max:"2"`
	Cups  []struct {
		Size uint `json:"size" max:"3"`
	} `json:"cups,omitempty"`
}

func place(_ *pdk.Call, in order) (string, error) { return in.Name, nil }

func about(c *pdk.Call, _ struct{}) (map[string]any, error) {
	calls++
	s, g := c.Settings(), c.Grants()
	return map[string]any{
		"principal": c.Principal(), "thread": c.ThreadID(), "motto": private.Motto, "calls": calls,
		"settings":     []any{s.Bool("loud"), s.Int("size"), s.String("word")},
		"grants":       []any{strings.Join(g.HTTP, " "), strings.Join(g.Secrets, " "), g.Files, g.SharedStorage},
		"minutes_left": int(c.Remaining().Minutes()),
	}, nil
}

type pause struct {
	SleepMS int `json:"sleep_ms"`
}

// system reports whether time passes, and whether an earlier call drew the same bytes.
func system(c *pdk.Call, in pause) (map[string]bool, error) {
	began, wait := time.Now(), time.Duration(in.SleepMS)*time.Millisecond
	time.Sleep(wait)
	c.Logf(pdk.Warn, "slept %d ms", in.SleepMS)
	if _, err := time.LoadLocation("Asia/Tokyo"); err != nil {
		return nil, err
	}
	drawn := rand.Text()
	repeated, err := c.Storage().Get(drawn, new(bool))
	if err != nil {
		return nil, err
	}
	return map[string]bool{"clock": began.Year() > 2020 && time.Since(began) >= wait, "repeated": repeated}, c.Storage().Put(drawn, true)
}

func repeat(_ *pdk.Call, in struct{ Times int }) (string, error) {
	return strings.Repeat("x", in.Times), nil
}

// fault is how a handler reports an error that it could deal with.
func fault(err error) map[string]any {
	for name, kind := range map[string]error{
		"denied": pdk.ErrDenied, "limit": pdk.ErrLimit, "timeout": pdk.ErrTimeout, "not found": pdk.ErrNotFound, "malformed": pdk.ErrMalformed,
	} {
		if errors.Is(err, kind) {
			return map[string]any{"error": name}
		}
	}
	return map[string]any{"error": "failed"}
}

// orFault gives a value, or the fault in its place.
func orFault(value any, err error) (any, error) {
	if err != nil {
		return fault(err), nil
	}
	return value, nil
}

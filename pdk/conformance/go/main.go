// This is the Go guest of the conformance suite. ../rust is its twin.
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
	Namespace: "test.conformance", Title: "Conformance", Description: "Uses all of a PDK.", Version: "1.0.0",
	Fields: []pdk.Field{
		{Key: "loud", Title: "Loud", Default: false},
		{Key: "size", Title: "Size", Description: "How many.", Default: 3, Min: new(1), Max: new(9)},
		{Key: "word", Title: "Word", Default: "茶", MaxLength: 4},
	},
	Frontend:    pdk.Frontend{Module: "conformance.v1", Code: `export default {apiVersion: 1, module: "conformance.v1"};`, PublicFields: []string{"size"}},
	Permissions: pdk.Permissions{HTTP: []string{"*.example.com"}, Secrets: []string{"token"}, Files: "write", SharedStorage: true},
	Handlers: []pdk.Handler{
		pdk.Action("echo", echo),
		pdk.Action("order", place),
		pdk.Action("about", about),
		pdk.Action("system", system),
		pdk.Action("store", store),
		pdk.Action("fetch", fetch),
		pdk.Tool("order", "Checks an order.", place),
		pdk.Tool("about", "Describes the call.", about),
		pdk.Tool("repeat", "Repeats a letter.", repeat).WithGroup("letters").
			WithSchema(`{"type":"object","properties":{"times":{"type":"integer","multipleOf":2}}}`),
		pdk.Tool("file", "Works on a file.", file),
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
	if _, err := time.LoadLocation("Asia/Tokyo"); err != nil && wait > 0 { // Only `plugin build` adds the zones.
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
	for name, kind := range map[string]error{"denied": pdk.ErrDenied, "limit": pdk.ErrLimit, "timeout": pdk.ErrTimeout} {
		if errors.Is(err, kind) {
			return map[string]any{"error": name}
		}
	}
	return map[string]any{"error": "failed"}
}

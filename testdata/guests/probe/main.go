// This plugin reports what a call can see, and fails in each way that a call can.
package main

import (
	crand "crypto/rand"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

type none struct{}

var (
	inGlobal int
	inHeap   = map[string]int{}
	version  string
)

func count(*pdk.Call, none) ([]int, error) {
	inGlobal++
	inHeap["calls"]++
	return []int{inGlobal, inHeap["calls"]}, nil
}

func random(*pdk.Call, none) (map[string]any, error) {
	return map[string]any{"math": rand.Uint64(), "crypto": crand.Text()}, nil
}

func clock(*pdk.Call, none) (map[string]any, error) {
	began := time.Now()
	time.Sleep(5 * time.Millisecond)
	return map[string]any{"now": began, "slept": time.Since(began)}, nil
}

func caller(c *pdk.Call, _ none) (map[string]any, error) {
	return map[string]any{"principal": c.Principal(), "thread": c.ThreadID(), "version": version}, nil
}

type ending struct {
	Then string `json:"then,omitempty"`
}

// raise adds one to a stored counter, and then ends as it is told to.
func raise(c *pdk.Call, in ending) (any, error) {
	var n int
	if _, err := c.Storage().Get("n", &n); err != nil {
		return nil, err
	}
	if err := c.Storage().Put("n", n+1); err != nil {
		return nil, err
	}
	switch in.Then {
	case "loop":
		c.Logf(pdk.Info, "looping")
		for {
			inGlobal++
		}
	case "sleep":
		c.Logf(pdk.Info, "sleeping")
		time.Sleep(time.Hour)
	case "nap":
		c.Logf(pdk.Info, "napping")
		time.Sleep(time.Second)
		return version, nil
	case "panic":
		panic("on purpose")
	case "crash":
		go panic("in another goroutine")
		select {}
	case "exit":
		os.Exit(2)
	case "hoard":
		var kept [][]byte
		for {
			kept = append(kept, make([]byte, 4<<20))
			inGlobal = len(kept)
		}
	case "recurse":
		return descend(), nil
	case "refuse":
		return nil, pdk.Invalid("not that")
	case "fail":
		return nil, errors.New("\x1b[2Jit broke")
	case "overflow":
		return strings.Repeat("x", 70_000), nil
	}
	return n + 1, nil
}

func descend() int { return descend() + 1 } //nolint:staticcheck // it is meant never to end

type text struct {
	Text string `json:"text"`
}

// say gives its text as the output, JSON or not.
func say(_ *pdk.Call, in text) (json.RawMessage, error) { return json.RawMessage(in.Text), nil }

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.probe", Title: "Probe", Enabled: true,
		Install: func(p *pdk.Plugin, raw json.RawMessage) error {
			config := struct {
				Namespace, Version, Refuse, Data string
				Tenant                           bool
			}{Namespace: p.Namespace}
			if err := json.Unmarshal(raw, &config); err != nil || config.Refuse != "" {
				return errors.Join(err, errors.New(config.Refuse))
			}
			p.Namespace, version = config.Namespace, config.Version
			if config.Tenant {
				addTenant(p)
			}
			if config.Data != "" {
				return addData(p, config.Data)
			}
			return nil
		},
		Handlers: []pdk.Handler{
			pdk.Action("count", count), pdk.Action("random", random), pdk.Action("clock", clock),
			pdk.Action("caller", caller), pdk.Action("raise", raise), pdk.Action("say", say),
			pdk.Tool("caller", "Says who calls.", caller), pdk.Tool("raise", "Raises the counter.", raise),
			pdk.Tool("say", "Repeats its text.", say),
		},
	})
}

func main() {}

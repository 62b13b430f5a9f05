// This plugin has a tool for each way that a tool call can end.
package main

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

type order struct {
	Do   string `json:"do"`
	Text string `json:"text,omitempty"`
}

func act(c *pdk.Call, in order) (any, error) {
	switch in.Do {
	case "refuse":
		return nil, pdk.Invalid("private detail")
	case "fail":
		return nil, errors.New("private detail")
	case "overflow":
		return strings.Repeat("x", 64<<10), nil
	case "count":
		var n int
		if _, err := c.Storage().Get("n", &n); err != nil {
			return nil, err
		}
		return n + 1, c.Storage().Put("n", n+1)
	case "read":
		data, err := os.ReadFile(in.Text)
		return []any{string(data), err == nil}, nil
	case "write":
		return true, os.WriteFile("/mnt/user-data/outputs/made.txt", []byte(in.Text), 0o600)
	}
	return []any{in.Text, c.Principal().UserID, c.Principal().IsAdmin, c.ThreadID()}, nil
}

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.clash", Title: "Tools", Permissions: pdk.Permissions{Files: "write"},
		Handlers: []pdk.Handler{pdk.Tool("act", "Does as it is told.", act), pdk.Tool("other", "The same.", act).WithGroup("web")},
		Install: func(p *pdk.Plugin, raw json.RawMessage) error {
			var config struct{ More []string }
			err := json.Unmarshal(raw, &config)
			for _, name := range config.More {
				p.Handlers = append(p.Handlers, pdk.Tool(name, "The same.", act))
			}
			return err
		},
	})
}

func main() {}

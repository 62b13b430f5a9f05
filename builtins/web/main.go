// Web is the guest behind web_search, web_fetch and image_search.
package main

import (
	"encoding/json"
	"runtime/debug"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/pdk"
)

var config wire.WebConfig

func init() {
	debug.SetMemoryLimit(wire.WebMemory * 3 / 4) // so that garbage is not why a long page fails
	pdk.Register(pdk.Plugin{
		Namespace: "deerflow.web", Title: "Web", Enabled: true,
		Handlers: []pdk.Handler{
			pdk.Tool("web_search", "Searches for pages.", wire.Answer(webSearch)),
			pdk.Tool("web_fetch", "Gives a page as Markdown.", webFetch),
			pdk.Tool("image_search", "Searches for images.", wire.Answer(imageSearch)),
		},
		Install: func(p *pdk.Plugin, raw json.RawMessage) error {
			err := json.Unmarshal(raw, &config)
			p.Permissions.HTTP = []string{config.Host}
			if config.HasKey {
				p.Permissions.Secrets = []string{wire.KeySecret}
			}
			return err
		},
	})
}

func main() {}

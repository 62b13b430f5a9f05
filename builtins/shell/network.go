//go:build wasip1

package main

import (
	"encoding/json"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
	"github.com/deerflow-wasm/deerflow/pdk"
)

var (
	granted struct {
		Network bool     `json:"network"`
		Secrets []string `json:"secrets"`
	}
	// call is the one under way.
	call *pdk.Call
)

// install asks for whatever the operator has granted.
func install(p *pdk.Plugin, config json.RawMessage) error {
	err := json.Unmarshal(config, &granted)
	if granted.Network {
		p.Permissions.HTTP = []string{"*"}
	}
	p.Permissions.Secrets = granted.Secrets
	return err
}

// fetch sends a request under the shell's grant. Nothing else in the guest runs until it returns, not
// even a timer, so the request needs a timeout that ends by the deadline of its command's context.
func fetch(request pdk.Request) (pdk.Response, error) {
	if !granted.Network {
		return pdk.Response{}, transcript.ErrNoNetwork
	}
	return call.Fetch(request)
}

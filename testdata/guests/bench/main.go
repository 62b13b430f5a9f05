// This plugin has the handlers of the guest in ../stock, written with the PDK.
package main

import (
	"encoding/json"

	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/testdata/guests/work"
)

func action[In, Out any](name string, handler func(In) Out) pdk.Handler {
	return pdk.Action(name, func(_ *pdk.Call, in In) (Out, error) { return handler(in), nil })
}

// unmarshalling is action with the stock guest's decoder in place of the PDK's.
func unmarshalling[In, Out any](name string, handler func(In) Out) pdk.Handler {
	return pdk.Action(name, func(_ *pdk.Call, raw json.RawMessage) (Out, error) {
		var in In
		err := json.Unmarshal(raw, &in)
		return handler(in), err
	})
}

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.bench", Title: "Benchmarks", Enabled: true,
		Handlers: []pdk.Handler{
			action("summarise", work.Summarise),
			unmarshalling("summarise-unmarshal", work.Summarise),
			action("sort", work.Sort),
			action("allocate", work.Allocate),
			action("echo", func(in json.RawMessage) json.RawMessage { return in }),
		},
	})
}

func main() {}

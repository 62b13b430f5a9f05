package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/wat"
)

// Load a plugin, see what it offers, and call it, with no agent and no server.
func Example() {
	ctx := context.Background()
	registry, err := runtime.New(runtime.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	defer registry.Close()

	_, err = registry.Load(ctx, []runtime.Source{{
		Name:     "demo",
		Module:   demoModule(), // or Path: "plugins/demo.zip"
		Grant:    hostfuncs.Grant{HTTP: []string{"api.example.com"}},
		Limits:   runtime.Limits{Memory: 16 << 20, Timeout: 10 * time.Second},
		Required: true,
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, plugin := range registry.Plugins() {
		offer := plugin.Contribution()
		fmt.Println(offer.Namespace, "has the tool", offer.HandlersOf(bundle.Tool)[0].Name)
	}

	for _, input := range []string{`{"text": "hello"}`, `{}`} {
		result, err := registry.Call(ctx, runtime.Call{
			Kind: bundle.Tool, Namespace: "acme.demo", Name: "echo",
			Input: []byte(input), Principal: identity.Principal{UserID: "user-1"},
		})
		switch {
		case errors.Is(err, runtime.ErrSchema):
			fmt.Println("the input was refused")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println(string(result))
		}
	}
	// Output:
	// acme.demo has the tool echo
	// {"text":"hello"}
	// the input was refused
}

func demoModule() []byte {
	const declaration = `{"namespace": "acme.demo", "title": "Demo", "enabled": true, "tools": [` +
		`{"name": "echo", "description": "Returns its input.", "input_schema": {"type": "object", "required": ["text"]}}]}`
	return wat.Module(log.Default(), fmt.Sprintf(`(module
		(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
		(import "extism:host/env" "input_offset" (func $input (result i64)))
		(import "extism:host/env" "input_length" (func $length (result i64)))
		(import "extism:host/env" "output_set" (func $output (param i64 i64)))
		(import "extism:host/user" "deerflow_store_bytes" (func $store (param i64 i32 i32)))
		(memory 1)
		(data (i32.const 0) %q)
		(func (export "install") (local $block i64)
			(call $store (local.tee $block (call $alloc (i64.const %[2]d))) (i32.const 0) (i32.const %[2]d))
			(call $output (local.get $block) (i64.const %[2]d)))
		(func (export "invoke") (call $output (call $input) (call $length))))`, declaration, len(declaration)))
}

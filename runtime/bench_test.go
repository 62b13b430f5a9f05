package runtime

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/testdata/guests/work"
)

// A contender makes one call of a handler. Each runs the same Go function.
type contender func(b *testing.B, handler string) func(input []byte) ([]byte, error)

func benchPlugin(b *testing.B) *testRegistry {
	return open(b, Options{}, Source{Path: guesttest.Bundle(b, "testdata/guests/bench")})
}

func (r *testRegistry) caller(handler string) func([]byte) ([]byte, error) {
	call := action("test.bench", handler, "owner", "")
	return func(input []byte) ([]byte, error) {
		call.Input = input
		return r.Call(context.Background(), call)
	}
}

// isolated is the whole path of a call.
func isolated(b *testing.B, handler string) func([]byte) ([]byte, error) {
	return benchPlugin(b).caller(handler)
}

// sandboxAlone is isolated without the checks that its input and output are JSON.
func sandboxAlone(b *testing.B, handler string) func([]byte) ([]byte, error) {
	p, call := benchPlugin(b).Plugins()[0], action("test.bench", handler, "owner", "")
	return func(input []byte) ([]byte, error) {
		call.Input = input
		session := p.host.Begin(call.forHost(b.Context(), call.Kind.Traits()))
		defer session.Close()
		account, err := p.shares.open(b.Context(), "owner", p.code.startsWith+int64(len(input)), true)
		if err != nil {
			return nil, err
		}
		defer account.close()
		result, err := p.invoke(context.Background(), account, p.contribution.Handler(call.Kind, call.Name), input, session)
		return result.Output, err
	}
}

// stock is the unmodified go-sdk, with real clocks as ours has.
func stock(timeout time.Duration, shared bool) contender {
	return func(b *testing.B, handler string) func([]byte) ([]byte, error) {
		ctx := context.Background()
		compiled, err := extism.NewCompiledPlugin(ctx, extism.Manifest{
			Wasm:    []extism.Wasm{extism.WasmData{Data: guesttest.Wasm(b, "testdata/guests/stock")}},
			Timeout: uint64(timeout.Milliseconds()),
		}, extism.PluginConfig{EnableWasi: true, RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(stockCache)}, nil)
		if err != nil {
			b.Fatal(err)
		}
		config := extism.PluginInstanceConfig{ModuleConfig: wazero.NewModuleConfig().WithSysWalltime().WithSysNanotime()}
		var instance *extism.Plugin
		return func(input []byte) (output []byte, err error) {
			if instance == nil || !shared {
				instance, err = compiled.Instance(ctx, config)
				if err != nil {
					return nil, err
				}
			}
			if !shared {
				defer instance.Close(ctx)
			}
			_, output, err = instance.Call(handler, input)
			return output, err
		}
	}
}

var (
	stockCache = wazero.NewCompilationCache()
	contenders = map[string]contender{
		"isolated": isolated, "sandbox": sandboxAlone,
		"stock-fresh": stock(30*time.Second, false), "stock-shared": stock(30*time.Second, true), "stock-no-timeout": stock(0, true),
	}
)

func race(b *testing.B, handler string, input []byte, want string, names ...string) {
	for _, name := range names {
		b.Run(name, func(b *testing.B) { repeat(b, contenders[name](b, handler), input, want) })
	}
}

func repeat(b *testing.B, call func([]byte) ([]byte, error), input []byte, want string) {
	if got, err := call(input); err != nil || string(got) != want {
		b.Fatalf("got %.100s, %v; want %.100s", got, err, want)
	}
	for b.Loop() {
		if got, err := call(input); err != nil || len(got) != len(want) {
			b.Fatalf("got %.100s, %v", got, err)
		}
	}
}

// note has 200 bytes.
var note = []byte(`{"id":42,"title":"Weekly plan","text":"` + strings.Repeat("write the report ", 7) + `then rest","tags":["work","draft","soon"]}`)

const summary = `{"id":42,"title":"WEEKLY PLAN","words":23,"tags":"work,draft,soon"}`

func BenchmarkCall(b *testing.B) {
	if len(note) != 200 {
		b.Fatalf("the payload has %d bytes", len(note))
	}
	race(b, "summarise", note, summary, "isolated", "stock-fresh", "stock-shared", "stock-no-timeout")
	b.Run("same-decoder", func(b *testing.B) { repeat(b, isolated(b, "summarise-unmarshal"), note, summary) })
}

func BenchmarkCompute(b *testing.B) {
	input, want := []byte(`{"n":100000}`), fmt.Sprintf(`{"n":%d}`, work.Sort(work.Amount{N: 100_000}).N)
	race(b, "sort", input, want, "isolated", "stock-shared")
	b.Run("no-timeout", func(b *testing.B) {
		sort := func(name string) func() {
			call := contenders[name](b, "sort")
			return func() {
				if got, err := call(input); string(got) != want {
					b.Fatalf("got %s, %v", got, err)
				}
			}
		}
		guesttest.ByTurns(b, sort("isolated"), sort("stock-no-timeout"))
	})
}

func BenchmarkPayload(b *testing.B) {
	payload := fmt.Appendf(nil, `{"text":"%s"}`, bytes.Repeat([]byte("Some words of text. "), MaxInputBytes/20+1)[:MaxInputBytes-11])
	race(b, "echo", payload, string(payload), "isolated", "sandbox", "stock-shared")
}

func BenchmarkAllocate(b *testing.B) {
	large := fmt.Appendf(nil, `{"n":%d}`, 16<<20)
	race(b, "allocate", large, string(large), "isolated", "stock-fresh")

	r := benchPlugin(b)
	b.Run("small-before", func(b *testing.B) { repeat(b, r.caller("summarise"), note, summary) })
	r.must(action("test.bench", "allocate", "owner", string(large)))
	b.Run("small-after", func(b *testing.B) { repeat(b, r.caller("summarise"), note, summary) })
}

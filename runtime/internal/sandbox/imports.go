package sandbox

import (
	"context"
	"slices"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero/api"

	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

const (
	i32 = api.ValueTypeI32
	i64 = api.ValueTypeI64
)

type types = []api.ValueType

// imports lists all that a guest can import.
func imports(functions []Function) []extism.HostFunction {
	all := slices.Concat(extismImports(), wasiImports(), hyperMCPImports(), []extism.HostFunction{
		define(prepare.ModuleOwnEnv, prepare.ImportTick, nil, types{i32}, (*call).tick),
		define(prepare.ModuleUser, "deerflow_load_bytes", types{i64, i32, i32}, nil, (*call).loadBytes),
		define(prepare.ModuleUser, "deerflow_store_bytes", types{i64, i32, i32}, nil, (*call).storeBytes),
	})
	for i, f := range functions {
		all = append(all, define(prepare.ModuleUser, f.Name, slices.Repeat(types{i64}, f.Args), types{i64},
			func(c *call, stack []uint64) { stack[0] = c.callHost(i, stack[:f.Args]) }))
	}
	return all
}

// define makes an import. Every one is made here, so every one checks the deadline.
func define(module, name string, params, results types, run func(*call, []uint64)) extism.HostFunction {
	f := extism.NewHostFunctionWithStack(name, func(ctx context.Context, _ *extism.CurrentPlugin, stack []uint64) {
		c := ctx.(*call)
		c.checkDeadline()
		run(c, stack)
	}, params, results)
	f.SetNamespace(module)
	return f
}

// callHost takes the blocks of a host function's arguments, and gives the block of its reply.
func (c *call) callHost(function int, offsets []uint64) uint64 {
	args := make([][]byte, len(offsets))
	for i, offset := range offsets {
		args[i] = c.arena.at(offset)
	}
	status, value := c.host.Call(c.Context, function, args)
	c.checkDeadline()
	for _, offset := range offsets {
		c.free(offset)
	}
	offset, reply := c.alloc(1 + uint64(len(value)))
	reply[0] = status
	copy(reply[1:], value)
	return offset
}

func (c *call) loadBytes(stack []uint64) {
	into := c.guestBytes(stack[1], stack[2])
	if copy(into, c.arena.from(stack[0])) < len(into) {
		c.fail(errOutsideBlock)
	}
}

func (c *call) storeBytes(stack []uint64) { c.store(stack[0], c.guestBytes(stack[1], stack[2])) }

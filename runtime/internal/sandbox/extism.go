package sandbox

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	extism "github.com/extism/go-sdk"

	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// extismState is what Extism's kernel and host would keep, here for one call only.
type extismState struct {
	arena                      arena
	input, output, errorText   []byte
	inputAt, outputAt, errorAt uint64
	vars                       map[string][]byte
	httpStatus                 int
	httpHeader                 map[string][]string
}

var errOutsideBlock = errors.New("the guest used Extism memory outside any block that it holds")

// extismImports is all of extism:host/env. A read outside a block gives zeros, a
// write there ends the call, and blocks are freed where go-sdk frees them.
func extismImports() []extism.HostFunction {
	env := func(name string, params, results types, run func(c *call, s []uint64)) extism.HostFunction {
		return define(prepare.ModuleOwnEnv, name, params, results, run)
	}
	get := func(name string, result byte, value func(c *call) uint64) extism.HostFunction {
		return env(name, nil, types{result}, func(c *call, s []uint64) { s[0] = value(c) })
	}
	look := func(name string, result byte, value func(c *call, offset uint64) uint64) extism.HostFunction {
		return env(name, types{i64}, types{result}, func(c *call, s []uint64) { s[0] = value(c, s[0]) })
	}
	log := func(name string, level slog.Level) extism.HostFunction {
		return env(name, types{i64}, nil, func(c *call, s []uint64) {
			text := c.free(s[0])
			c.emit(text)
			c.host.Log(level, text)
		})
	}
	length := func(c *call, offset uint64) uint64 { return uint64(len(c.arena.at(offset))) }
	input := func(c *call, at uint64) []byte { return c.input[min(at, uint64(len(c.input))):] }

	return []extism.HostFunction{
		look("alloc", i64, func(c *call, n uint64) uint64 { offset, _ := c.alloc(n); return offset }),
		env("free", types{i64}, nil, func(c *call, s []uint64) { c.free(s[0]) }),
		env("reset", nil, nil, (*call).resetBlocks),
		look("length", i64, length),
		look("length_unsafe", i64, length),
		get("memory_bytes", i64, func(c *call) uint64 { return c.arena.next }),
		look("load_u8", i32, func(c *call, offset uint64) uint64 { return word(c.arena.from(offset)) & 0xff }),
		look("load_u64", i64, func(c *call, offset uint64) uint64 { return word(c.arena.from(offset)) }),
		env("store_u8", types{i64, i32}, nil, func(c *call, s []uint64) { c.store(s[0], []byte{byte(s[1])}) }),
		env("store_u64", types{i64, i64}, nil, func(c *call, s []uint64) {
			c.store(s[0], binary.LittleEndian.AppendUint64(make([]byte, 0, 8), s[1]))
		}),

		get("input_offset", i64, func(c *call) uint64 { return c.inputAt }),
		get("input_length", i64, func(c *call) uint64 { return uint64(len(c.input)) }),
		look("input_load_u8", i32, func(c *call, at uint64) uint64 { return word(input(c, at)) & 0xff }),
		look("input_load_u64", i64, func(c *call, at uint64) uint64 { return word(input(c, at)) }),
		env("input_set", types{i64, i64}, nil, func(c *call, s []uint64) { c.inputAt, c.input = s[0], c.span(s[0], s[1]) }),
		get("output_offset", i64, func(c *call) uint64 { return c.outputAt }),
		get("output_length", i64, func(c *call) uint64 { return uint64(len(c.output)) }),
		env("output_set", types{i64, i64}, nil, func(c *call, s []uint64) { c.outputAt, c.output = s[0], c.span(s[0], s[1]) }),
		get("error_get", i64, func(c *call) uint64 { return c.errorAt }),
		env("error_set", types{i64}, nil, func(c *call, s []uint64) { c.errorAt, c.errorText = s[0], c.arena.from(s[0]) }),

		look("config_get", i64, func(c *call, key uint64) uint64 {
			return c.give([]byte(c.instance.guest.config.Values[string(c.arena.at(key))]))
		}),
		look("var_get", i64, func(c *call, key uint64) uint64 { return c.give(c.vars[string(c.free(key))]) }),
		env("var_set", types{i64, i64}, nil, (*call).setVar),

		env("http_request", types{i64, i64}, types{i64}, (*call).httpRequest),
		get("http_status_code", i32, func(c *call) uint64 { return uint64(c.httpStatus) }),
		get("http_headers", i64, (*call).httpHeaders),

		get("get_log_level", i32, func(*call) uint64 { return uint64(extism.LogLevelDebug.ExtismCompat()) }),
		log("log_trace", slog.LevelDebug-4),
		log("log_debug", slog.LevelDebug),
		log("log_info", slog.LevelInfo),
		log("log_warn", slog.LevelWarn),
		log("log_error", slog.LevelError),
	}
}

// word reads up to eight bytes.
func word(b []byte) uint64 {
	var padded [8]byte
	copy(padded[:], b)
	return binary.LittleEndian.Uint64(padded[:])
}

func (c *call) alloc(n uint64) (offset uint64, data []byte) {
	if n == 0 {
		return 0, nil
	}
	c.mustHold(int64(min(n, 1<<40)) + blockOverhead)
	data = make([]byte, n)
	return c.arena.add(data), data
}

// give makes a block with a copy of data.
func (c *call) give(data []byte) uint64 {
	offset, block := c.alloc(uint64(len(data)))
	copy(block, data)
	return offset
}

// free drops a block and gives what it held. Some PDKs free their output before
// they return, so a block that is the input, output or error stays, and stays counted.
func (c *call) free(offset uint64) []byte {
	b := c.arena.find(offset)
	if b == nil || b.holds(c.inputAt) || b.holds(c.outputAt) || b.holds(c.errorAt) {
		return c.arena.at(offset)
	}
	data := c.arena.free(offset)
	if data != nil {
		c.release(int64(len(data)) + blockOverhead)
	}
	return data
}

func (c *call) resetBlocks([]uint64) {
	for _, b := range c.arena.blocks {
		if b.data != nil {
			c.release(int64(len(b.data)) + blockOverhead)
		}
	}
	c.arena = arena{next: c.arena.next}
	c.input, c.output, c.errorText = nil, nil, nil
	c.inputAt, c.outputAt, c.errorAt = 0, 0, 0
}

func (c *call) store(offset uint64, data []byte) {
	if copy(c.arena.writable(offset), data) < len(data) {
		c.fail(errOutsideBlock)
	}
}

func (c *call) span(offset, length uint64) []byte {
	rest := c.arena.from(offset)
	if length > uint64(len(rest)) {
		c.fail(errOutsideBlock)
	}
	return rest[:length]
}

func (c *call) setVar(stack []uint64) {
	const maxKey = 1 << 10
	key, value := c.free(stack[0]), c.free(stack[1])
	if len(key) > maxKey {
		c.fail(fmt.Errorf("the name of a var is over the limit of %d bytes", maxKey))
	}
	if old, ok := c.vars[string(key)]; ok {
		c.release(int64(len(key)+len(old)) + blockOverhead)
		delete(c.vars, string(key))
	}
	if len(value) == 0 {
		return
	}
	c.mustHold(int64(len(key)+len(value)) + blockOverhead)
	if c.vars == nil {
		c.vars = map[string][]byte{}
	}
	c.vars[string(key)] = bytes.Clone(value)
}

func (c *call) httpRequest(stack []uint64) {
	var reply []byte
	c.httpStatus, c.httpHeader, reply = c.host.HTTP(c.Context, c.arena.at(stack[0]), c.arena.at(stack[1]))
	c.checkDeadline()
	c.free(stack[0])
	c.free(stack[1])
	stack[0] = c.give(reply)
}

func (c *call) httpHeaders() uint64 {
	headers := make(map[string]string, len(c.httpHeader))
	for name, values := range c.httpHeader {
		headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	text, _ := json.Marshal(headers) // strings only
	return c.give(text)
}

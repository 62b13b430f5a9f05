package sandbox

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

const (
	errnoIO           = 29
	errnoTooManyFiles = 33
	errnoNoEntry      = 44
	errnoNotSupported = 58
)

// wasiCap bounds one parameter of a WASI function, so that one use of it is short and small.
type wasiCap struct {
	param int
	most  uint32
	what  string
}

func buffers(param int) wasiCap { return wasiCap{param, 1024, "buffers"} }
func path(param int) wasiCap    { return wasiCap{param, 4096, "bytes of path"} }

var wasiCaps = map[string][]wasiCap{
	"fd_read": {buffers(2)}, "fd_pread": {buffers(2)}, "fd_write": {buffers(2)}, "fd_pwrite": {buffers(2)},
	"fd_readdir":            {{2, 1 << 20, "bytes"}},
	"random_get":            {{1, 1 << 20, "bytes"}},
	"poll_oneoff":           {{2, 1024, "subscriptions"}},
	"path_create_directory": {path(2)}, "path_remove_directory": {path(2)}, "path_unlink_file": {path(2)},
	"path_open": {path(3)}, "path_filestat_get": {path(3)}, "path_filestat_set_times": {path(3)},
	"path_readlink": {path(2)}, "path_rename": {path(2), path(5)},
	"path_link": {path(3), path(6)}, "path_symlink": {path(1), path(4)},
}

// wasiStateless are the functions that change nothing in an instance's table of
// descriptors. Any other goes through trackDescriptors.
var wasiStateless = []string{
	"args_get", "args_sizes_get", "environ_get", "environ_sizes_get", "clock_res_get", "clock_time_get",
	"random_get", "sched_yield", "poll_oneoff", "fd_read", "fd_write",
	"fd_fdstat_get", "fd_filestat_get", "fd_prestat_get", "fd_prestat_dir_name",
}

// wasiOwn answer in place of wazero, if they report true.
var wasiOwn = map[string]func(*call, []uint64) bool{
	"fd_read":  (*call).readInput,
	"fd_write": func(c *call, stack []uint64) bool { return c.writeOutput(stack) || c.print(stack) },
	"path_open": func(c *call, stack []uint64) bool {
		if len(c.opened) == maxOpen {
			stack[0] = errnoTooManyFiles
		}
		return len(c.opened) == maxOpen
	},
	"proc_exit": (*call).exit,
	// It would size the table of descriptors by a number of the guest's choosing.
	"fd_renumber": refuseWASI,
	"sock_accept": refuseWASI, "sock_recv": refuseWASI, "sock_send": refuseWASI, "sock_shutdown": refuseWASI,
	// Go asks for this on its standard descriptors as it starts, and does without.
	"fd_fdstat_set_flags": func(c *call, stack []uint64) bool { return uint32(stack[0]) <= 2 && refuseWASI(c, stack) },
	"random_get": func(c *call, _ []uint64) bool {
		c.instance.drewRandom = true
		return false
	},
}

func refuseWASI(_ *call, stack []uint64) bool {
	stack[0] = errnoNotSupported
	return true
}

// wasiImports are wazero's functions behind our guards.
var wasiImports = sync.OnceValue(func() (all []extism.HostFunction) {
	ctx := context.Background()
	scratch := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer scratch.Close(ctx)
	compiled, err := wasi_snapshot_preview1.NewBuilder(scratch).Compile(ctx)
	if err != nil {
		panic(err) // It depends on no input.
	}
	for name, definition := range compiled.ExportedFunctions() {
		all = append(all, define(prepare.ModuleWASI, name, definition.ParamTypes(), definition.ResultTypes(),
			guardWASI(name, definition.GoFunction().(api.GoModuleFunction))))
	}
	return all
})

func guardWASI(name string, original api.GoModuleFunction) func(*call, []uint64) {
	caps, own, stateless := wasiCaps[name], wasiOwn[name], slices.Contains(wasiStateless, name)
	return func(c *call, stack []uint64) {
		for _, limit := range caps {
			if n := uint32(stack[limit.param]); n > limit.most {
				c.fail(fmt.Errorf("%s was given %d %s, and the limit is %d", name, n, limit.what, limit.most))
			}
		}
		if own != nil && own(c, stack) {
			return
		}
		if name == "poll_oneoff" {
			defer c.makeRelative(stack)()
		}
		fd := uint32(stack[0]) // which the result overwrites
		original.Call(c.Context, c.instance.module, stack)
		if !stateless {
			c.trackDescriptors(name, fd, stack)
		}
	}
}

// print answers fd_write on standard output and error. wazero is not given a
// writer, because go-sdk replaces it with the server's own if a variable is set.
func (c *call) print(stack []uint64) bool {
	if fd := uint32(stack[0]); fd != 1 && fd != 2 {
		return false
	}
	c.emit(nil)
	written := 0
	for vector := range slices.Chunk(c.guestBytes(stack[1], 8*stack[2]), 8) {
		text := c.guestBytes(word(vector), word(vector[4:]))
		c.emit(text)
		c.printed = append(c.printed, text[:min(len(text), keptPrinted-len(c.printed))]...)
		written += len(text)
	}
	binary.LittleEndian.PutUint32(c.guestBytes(stack[3], 4), uint32(written))
	stack[0] = 0
	return true
}

// exit answers proc_exit. Status 0 is success. No other is the handler's result:
// a Go program that panics exits with 2, which would mean invalid input.
func (c *call) exit(stack []uint64) bool {
	c.instance.exited = true
	if status := uint32(stack[0]); status != 0 {
		c.fail(fmt.Errorf("the guest exited with status %d", status))
	}
	panic("exit") // wazero unwinds the guest, and run sees that it exited.
}

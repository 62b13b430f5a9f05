// Package prepare rewrites a stranger's WebAssembly module into one that the
// sandbox can stop, bound and reset.
//
// A prepared module computes what the original computes, and differs in these ways:
//
//   - It burns fuel at function entries, turns of loops, returns and bulk operations,
//     and calls the host whenever the fuel runs out. The host then also measures its stack.
//   - Its tables have a maximum, and ref.func reads a constant global.
//   - Its Extism imports name the sandbox's functions, not the go-sdk's kernel.
//   - It runs nothing and writes no memory when it is instantiated: the start
//     function is an export, and the data is handed to the host.
//   - Its mutable globals are exported, so that the host can save and restore them.
//   - Its exceptions are globals and branches, so it is plain WebAssembly 2.0.
//   - Go's forward jumps are direct, where the original goes through a table.
//   - Go's accesses to its frame share one check of their bounds.
//   - A negated comparison is its opposite, and a br_if on one is an if, for which the engine writes shorter code.
//
// Two rules keep a module from undoing any of that. Every index is checked
// against the original's own counts, so its code cannot name what is added. And
// no instruction is copied: each is decoded and written again in its shortest
// form, so the engine cannot read as code what was read here as an operand.
// Types are not checked here; the engine checks those of the prepared module.
package prepare

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

// The modules that a guest may import from.
const (
	ModuleWASI = "wasi_snapshot_preview1"
	ModuleUser = "extism:host/user"
	ModuleEnv  = "extism:host/env"
)

// What a prepared module imports and exports beyond the original. No original
// may use a name that starts with Reserved.
const (
	Reserved = "deerflow:"
	// ModuleOwnEnv stands in for ModuleEnv.
	ModuleOwnEnv = Reserved + "env"
	// ImportTick, of ModuleOwnEnv, is called when the fuel is spent. It takes
	// nothing, and returns the fuel to go on with, as an i32.
	ImportTick = Reserved + "tick"
	// ExportStart is the function that the start section named, if there was one.
	ExportStart = Reserved + "start"
	// ExportThrown is a global of a module that Throws. If it is not 0 when an export
	// returns, that ended with an exception, and its results mean nothing.
	ExportThrown = Reserved + "thrown"
)

// Prepared is a rewritten module, and what the host must know to run it.
type Prepared struct {
	Wasm []byte
	// Data is what the host writes to the memory, in order, before anything runs.
	// All of it lies within MinPages.
	Data []Segment
	// Imports are the original's, all of them functions.
	Imports []Import
	// Globals are the export names of every mutable global that holds a number.
	Globals []string
	// MinPages and MaxPages bound the memory as the original did. The prepared
	// module declares no maximum: the host enforces it.
	MinPages, MaxPages uint32
	// Unresettable says what state the module can change that restoring its
	// memory and Globals would not restore. It is empty if there is none.
	Unresettable string
	// MadeByGo is true if the standard Go toolchain built the module.
	MadeByGo bool
	// Throws is true if the module has ExportThrown.
	Throws bool
}

// Segment is a run of bytes at a place in memory.
type Segment struct {
	Offset uint32
	Bytes  []byte
}

// Import names an imported function.
type Import struct{ Module, Name string }

// Module prepares wasm, or says why it is refused. Its time and memory are
// linear in the size of wasm, of which the result's Data holds slices.
func Module(wasm []byte) (*Prepared, error) { return rewrite(wasm, false) }

// Pinned is Module for one that deerflow itself chose, and knows by its digest. That
// is checked and burns fuel like any other, but may be larger, and import functions from
// any module. The names of its functions are left out.
func Pinned(wasm []byte) (*Prepared, error) { return rewrite(wasm, true) }

func rewrite(wasm []byte, pinned bool) (prepared *Prepared, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			prepared, err = nil, cause.error
		default:
			panic(cause)
		}
	}()
	m := parse(wasm, pinned)
	m.Wasm = m.write()
	result := m.Prepared // A copy, so that the parsed sections can be collected.
	return &result, nil
}

// refusal unwinds from anywhere in the rewriter to Module.
type refusal struct{ error }

func refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf(format, args...)})
}

//go:embed *.go
var source embed.FS

// Version differs between any two rewriters. It is a hash of this package's
// source, so a cache can never serve what an older one prepared.
var Version = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(source, "*.go")
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			text, _ := source.ReadFile(name)
			hash.Write(text)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

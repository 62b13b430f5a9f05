package runtime

import "github.com/deerflow-wasm/deerflow/runtime/internal/compilechild"

// ServeCompiler makes registries compile each new module in a child process, where
// one that takes too much time or memory can be stopped. The child is this same
// program, so call ServeCompiler first thing in main: in the child it compiles and
// exits, and in any other process it returns at once.
//
// A program that does not call it compiles in its own process, without those limits.
func ServeCompiler() { compilechild.Serve() }

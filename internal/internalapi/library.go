package internalapi

import "context"

// Library is a C library in WebAssembly that deerflow itself chose, with the Go code that calls it.
// Together they are a built-in guest, which is contained as any plugin is.
type Library struct {
	Module []byte
	// Stubs are its imports from "env", which do nothing and return zero. Each has its signature: a
	// letter for each parameter, a colon, and one for the result. i is i32, l is i64 and d is f64.
	Stubs map[string]string
	// Enter runs a handler, with the context of the call. The one named install gives the declaration.
	Enter func(ctx context.Context, instance Instance, handler string) ([]byte, error)
}

// Instance is a Library during one call, which starts from the snapshot that install left.
type Instance interface {
	// Run calls an export, and gives its first result. After an error, nothing more may be run.
	Run(export string, args ...uint64) (uint64, error)
	// Bytes gives a part of the memory, which is valid until the next Run.
	Bytes(pointer, length uint64) ([]byte, error)
	// OutOfMemory gives the limit that was met, if the library says that it could not allocate.
	OutOfMemory() error
}

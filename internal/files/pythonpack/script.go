package pythonpack

import (
	"errors"
	"io/fs"
)

// Script is a plugin that is written in Python, with the pack that runs it.
type Script struct {
	Pack Pack
	// Source defines install, and a function for each export that its declaration names.
	Source string
	// Modules, if set, has more source. Each of its .py files can be imported by its base name.
	Modules fs.FS
	// InShell gives each call the standard streams, /dev and /tmp of the shell that relays for it.
	// It also keeps the snapshot on disk, so install must depend on nothing but its input and the pack.
	InShell bool
	// Compiling, if set, is called if loading must wait for the interpreter to be compiled.
	Compiling func()
}

// ErrCompileMemory is a failure to load a Script which anyone may be told.
var ErrCompileMemory = errors.New("there was too little memory to compile Python. That is done once, and needs 3 GiB that are free; " +
	"the operator can give the server more memory or swap, and run Python again")

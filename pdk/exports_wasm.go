//go:build wasip1

package pdk

import (
	"errors"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/pdk/internal/reseed"
)

var current *installed

//go:wasmexport install
func exportInstall() int32 {
	if registered == nil {
		return finish(nil, errors.New("no plugin is registered: call pdk.Register from init, since main never runs"))
	}
	var err error
	current, err = install(*registered, host.Input())
	if err != nil {
		return finish(nil, err)
	}
	current.declaration.Reseeds = reseed.Prepare()
	code := finish(encode(current.declaration))
	current.warmUp()
	return code
}

//go:wasmexport invoke
func exportInvoke() int32 {
	reseed.Now()
	return finish(current.invoke(host.Conn{}, host.Input))
}

// finish hands the host an export's outcome, and gives its return code.
func finish(output []byte, err error) int32 {
	if err == nil {
		host.SetOutput(output)
		return 0
	}
	host.SetError(advise(err.Error()))
	if errors.Is(err, ErrInvalid) {
		return 2
	}
	return 1
}

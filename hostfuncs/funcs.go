package hostfuncs

import (
	"context"
	"encoding/binary"
)

// Func is a host function. A guest imports it from the module extism:host/user.
type Func struct {
	// Name is the name of the import.
	Name string
	// Args is the number of byte strings that it takes.
	Args int
	// Call runs it. ctx carries the call's deadline. The arguments are read only
	// until Call returns, and the result must not be changed. The guest gets
	// Status(err), followed by the result or by the error's text.
	Call func(ctx context.Context, s *Session, args [][]byte) ([]byte, error)
}

// Funcs lists the host functions.
func Funcs() []Func {
	return []Func{
		{"deerflow_log", 2, writeLog},
		inCall("deerflow_handler", 0, readHandler),
		inCall("deerflow_call", 0, readCall),
		inCall("deerflow_principal", 0, readPrincipal),
		inCall("deerflow_settings", 0, readSettings),
		inCall("deerflow_remaining_ms", 0, readRemaining),
		inCall("deerflow_grants", 0, readGrants),
		inCall("deerflow_fetch", 1, fetchBatch),
		inCall("deerflow_relay", 1, relay),

		inCall("deerflow_storage_get", 1, own((*scopeView).get)),
		inCall("deerflow_storage_put", 2, own((*scopeView).put)),
		inCall("deerflow_storage_delete", 1, own((*scopeView).delete)),
		inCall("deerflow_storage_scan", 3, own((*scopeView).scan)),

		inCall("deerflow_shared_get", 1, shared((*scopeView).get)),
		inCall("deerflow_shared_put", 2, shared((*scopeView).put)),
		inCall("deerflow_shared_delete", 1, shared((*scopeView).delete)),
		inCall("deerflow_shared_scan", 3, shared((*scopeView).scan)),
	}
}

type function = func(context.Context, *Session, [][]byte) ([]byte, error)

// inCall makes a function that is denied during install, which has no caller
// and whose memory every user's calls start from.
func inCall(name string, args int, call function) Func {
	return Func{name, args, func(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
		if s.call.Kind == kindInstall {
			return nil, errorf(statusDenied, "%s is not available during install", name)
		}
		return call(ctx, s, args)
	}}
}

// appendFrame adds a byte string to a list: a little-endian uint32 length, then the bytes.
func appendFrame[T string | []byte](list []byte, frame T) []byte {
	return append(binary.LittleEndian.AppendUint32(list, uint32(len(frame))), frame...)
}

// cutFrame takes the first byte string off a list, if it is whole.
func cutFrame(list []byte) (frame, rest []byte, ok bool) {
	if len(list) < 4 || uint64(binary.LittleEndian.Uint32(list)) > uint64(len(list)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(list))
	return list[4:end], list[end:], true
}

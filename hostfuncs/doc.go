// Package hostfuncs answers what a plugin asks of the host: who is calling, its
// settings, the log, storage, HTTP, secrets and files.
//
// Every plugin can read its caller and its settings, write to the log, and keep
// data in storage that is the calling user's own. HTTP, secrets, files and shared
// storage are denied by default. A plugin asks for them in its [Permissions], the
// operator gives a [Grant], and the plugin gets what is in both. Most programs need
// only those two types.
//
// The package knows no WebAssembly. Package runtime binds it to the sandbox, and
// pdktest to native handlers. A [Host] serves one plugin and a [Session] one call:
//
//  1. [Host.Begin] starts the session. It opens and locks nothing.
//  2. The guest calls the functions of [Funcs].
//  3. If the handler succeeded, [Session.Commit] stores its writes.
//  4. [Session.Close] always runs, and releases whatever the call took.
//
// Every argument comes from a guest and is not trusted. Every error's text goes
// back to the guest, so none holds a secret or a path of the host.
//
// docs/abi.md describes the functions as a guest sees them.
package hostfuncs

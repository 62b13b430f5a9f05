// Package hostfuncs says which of the host's functions a plugin may use.
//
// Every plugin can read its caller and its settings, write to the log, and keep
// data in storage that is the calling user's own. HTTP, secrets, files and shared
// storage are denied by default. A plugin asks for them in its [Permissions], the
// operator gives a [Grant], and the plugin gets what is in both.
//
// docs/abi.md describes the functions as a guest sees them.
package hostfuncs

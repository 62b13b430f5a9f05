// Package bundle reads, packs and signs a plugin's files, and checks its
// declaration. It runs no WebAssembly.
//
// A bundle is a folder, a zip of one, or a bare module. Loading takes three steps,
// which package runtime performs: [Open] finds the module, the caller runs its install
// export if it has one, and [Bundle.Check] turns the result, or else plugin.json, into
// a [Contribution]. Every broken rule is a [Problem]. docs/bundles.md has the rules.
//
// Only the files that the plugin needs are read, each within a limit and never
// through a symlink. A Contribution holds its own copy of them, so later changes
// on disk do not reach it.
package bundle

package hostfuncs

import (
	"context"
	"slices"
)

// funcs is the one list of host functions. The sandbox and pdktest bind it, and
// `task generate:abi` writes the kits' stubs and the table in docs/abi.md from it.
var funcs = []Func{
	{
		Name: "deerflow_handler", run: readHandler,
		Returns: "The handler's kind and name, as text: `action/add`, `tool/count_notes`",
	},
	{
		Name: "deerflow_call", run: readCall,
		Returns: "`{\"kind\": \"tool\", \"name\": \"…\", \"thread_id\": \"…\"}`; no `thread_id` outside a conversation",
	},
	{
		Name: "deerflow_principal", run: readPrincipal,
		Returns: "`{\"user_id\": \"…\", \"is_admin\": false, \"is_internal\": false, \"roles\": []}`; for a tool, only `user_id` is filled in",
	},
	{
		Name: "deerflow_settings", run: readSettings,
		Returns: "An object of the fields' values, and `enabled`",
	},
	{
		Name: "deerflow_grants", run: readGrants,
		Returns: "What is both requested and granted, shaped like `permissions`; empty members are left out",
	},
	{
		Name: "deerflow_remaining_ms", run: readRemaining,
		Returns: "Milliseconds to the deadline, in decimal",
	},
	{
		Name: "deerflow_log", Params: []string{"level", "text"}, run: writeLog, duringInstall: true,
		Returns: "Empty. The level is `debug`, `info`, `warn` or `error`. A call logs at most 256 messages or 64 KiB",
	},
	{
		Name: "deerflow_storage_get", Params: []string{"key"}, run: own(locked((*scopeView).get)),
		Returns: "The value, or status 5",
	},
	{
		Name: "deerflow_storage_peek", Params: []string{"key"}, run: own((*scopeView).get),
		Returns: "As `deerflow_storage_get`, but it takes no lock and waits for none",
	},
	{
		Name: "deerflow_storage_put", Params: []string{"key", "value"}, run: own(locked((*scopeView).put)),
		Returns: "Empty",
	},
	{
		Name: "deerflow_storage_delete", Params: []string{"key"}, run: own(locked((*scopeView).delete)),
		Returns: "Empty, even if the key was absent",
	},
	{
		Name: "deerflow_storage_scan", Params: []string{"prefix", "cursor", "options"}, run: own(locked((*scopeView).scan)),
		Returns: "[A page](#storage)",
	},
	{
		Name: "deerflow_shared_get", Params: []string{"key"}, Permission: "shared_storage", run: shared(locked((*scopeView).get)),
		Returns: "As `deerflow_storage_get`, in the scope that all users share",
	},
	{
		Name: "deerflow_shared_peek", Params: []string{"key"}, Permission: "shared_storage", run: shared((*scopeView).get),
		Returns: "As `deerflow_storage_peek`, in the scope that all users share",
	},
	{
		Name: "deerflow_shared_put", Params: []string{"key", "value"}, Permission: "shared_storage", run: shared(locked((*scopeView).put)),
		Returns: "As `deerflow_storage_put`, in the scope that all users share",
	},
	{
		Name: "deerflow_shared_delete", Params: []string{"key"}, Permission: "shared_storage", run: shared(locked((*scopeView).delete)),
		Returns: "As `deerflow_storage_delete`, in the scope that all users share",
	},
	{
		Name: "deerflow_shared_scan", Params: []string{"prefix", "cursor", "options"}, Permission: "shared_storage", run: shared(locked((*scopeView).scan)),
		Returns: "As `deerflow_storage_scan`, in the scope that all users share",
	},
	{
		Name: "deerflow_fetch", Params: []string{"requests"}, Permission: "http", run: fetchBatch,
		Returns: "[Responses](#http)",
	},
	{
		Name: "deerflow_relay", Params: []string{"message"}, Private: true, run: relay,
		Returns: "Status 3. It is private to the [built-in shell](shell.md#working-on-it), and no grant opens it",
	},
}

// Func is a host function. A guest imports it from the module extism:host/user.
type Func struct {
	// Name is the name of the import.
	Name string
	// Params names its arguments, each of which is a byte string.
	Params []string
	// Returns describes the value that it gives, in Markdown.
	Returns string
	// Permission is the key of [Permissions] that a plugin needs in order to use it, if
	// any. The function checks that itself, because a denial names what was denied.
	Permission string
	// Private means that only the built-in guests can use it, so the kits have no stub for it.
	Private bool

	run function
	// duringInstall lets it run during start-up and install. Those have no caller, and
	// whatever they learn stays in the memory that every user's calls start from.
	duringInstall bool
}

type function = func(ctx context.Context, s *Session, args [][]byte) ([]byte, error)

// Funcs lists the host functions.
func Funcs() []Func { return slices.Clone(funcs) }

// Call runs the function with one argument for each of Params. ctx carries the call's
// deadline. The arguments are read only until Call returns, and the result must not be
// changed. The guest gets Status(err), followed by the result or by the error's text.
func (f *Func) Call(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	if s.call.Kind == kindInstall && !f.duringInstall {
		return nil, errorf(statusDenied, "%s is not available during install", f.Name)
	}
	return f.run(ctx, s, args)
}

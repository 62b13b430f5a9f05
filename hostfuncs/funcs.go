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
		Returns: "`{\"kind\": \"tool\", \"name\": \"…\", \"thread_id\": \"…\"}`; no `thread_id` outside a conversation. A job also has `\"job\": {\"key\": \"…\", \"due\": \"…\", \"attempt\": 1}`",
	},
	{
		Name: "deerflow_principal", run: readPrincipal,
		Returns: "`{\"user_id\": \"…\", \"is_admin\": false, \"is_internal\": false, \"roles\": []}`; only an action gets more than `user_id`",
	},
	{
		Name: "deerflow_settings", run: readSettings,
		Returns: "An object of the fields' values, the caller's own among them, and `enabled`",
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
		Name: "deerflow_user_secrets", run: listUserSecrets,
		Returns: "Whether the caller has given each granted user secret: `{\"token\": true}`",
	},
	{
		Name: "deerflow_refuse", Params: []string{"text"}, run: refuse,
		Returns: "Empty. If the handler then fails, its caller is told the text, of at most 2,000 characters",
	},
	{
		Name: "deerflow_present", Params: []string{"path"}, Permission: "files", run: present,
		Returns: "Empty. If the tool succeeds, the user is shown this file of `/mnt/user-data/outputs`",
	},
	{
		Name: "deerflow_job_schedule", Params: []string{"job"}, Permission: "jobs", run: scheduleJob,
		Returns: "[The job](abi-powers.md#jobs)",
	},
	{
		Name: "deerflow_job_cancel", Params: []string{"key"}, Permission: "jobs", run: cancelJob,
		Returns: "Empty, even if there was no such job",
	},
	{
		Name: "deerflow_job_list", Permission: "jobs", run: listJobs,
		Returns: "The caller's [jobs](abi-powers.md#jobs), in the order of their keys",
	},
	{
		Name: "deerflow_webhook_url", Params: []string{"handler"}, Permission: "webhooks", run: webhookURL,
		Returns: "The caller's URL for a [webhook](abi-powers.md#webhooks), as text. It is the same until it is revoked",
	},
	{
		Name: "deerflow_webhook_revoke", Params: []string{"handler"}, Permission: "webhooks", run: revokeWebhook,
		Returns: "Empty, even if there was no URL",
	},
	{
		Name: "deerflow_model", Params: []string{"request"}, Permission: "model", run: askModel,
		Returns: "[The model's reply](abi-powers.md#the-model)",
	},
	{
		Name: "deerflow_thread_list", Params: []string{"options"}, Permission: "threads", run: listThreads,
		Returns: "The caller's [conversations](abi-powers.md#conversations), newest first",
	},
	{
		Name: "deerflow_thread_get", Params: []string{"thread", "options"}, Permission: "threads", run: getThread,
		Returns: "[One conversation](abi-powers.md#conversations) with its newest messages, or status 5",
	},
	{
		Name: "deerflow_thread_file", Params: []string{"thread", "path"}, Permission: "threads", run: readThreadFile,
		Returns: "A file in that conversation's `/mnt/user-data/outputs`, of at most 8 MiB, or status 5",
	},
	{
		Name: "deerflow_run_start", Params: []string{"request"}, Permission: "threads", run: startRun,
		Returns: "[The run](abi-powers.md#conversations), which starts after the call is committed",
	},
	{
		Name: "deerflow_run_get", Params: []string{"thread", "run"}, Permission: "threads", run: getRun,
		Returns: "[The run](abi-powers.md#conversations), or status 5",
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

package lint

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// pythonSpellings match the names by which Python reaches a host function.
var pythonSpellings = map[string]*regexp.Regexp{
	"deerflow_job_schedule": regexp.MustCompile(`\bschedule\b`),
	"deerflow_model":        regexp.MustCompile(`ask_model|model_invoker`),
	"deerflow_thread_":      regexp.MustCompile(`\bthreads\b|agent_runs`),
	"deerflow_run_":         regexp.MustCompile(`agent_runs`),
	"deerflow_run_start":    regexp.MustCompile(`\bstart\b`),
}

// mayCall reports whether the plugin's code could call an import whose name has the prefix. Linkers and
// esbuild drop what no code reaches. A script's engine and kit have files, HTTP and storage in any case.
func (r *Report) mayCall(prefix string) bool {
	source := r.found.Bundle.Source()
	if source == nil {
		return slices.ContainsFunc(r.found.Imports, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	spelling := pythonSpellings[prefix]
	if spelling == nil {
		return true
	}
	if source.Engine != pythonpack.PluginEngine {
		return bytes.Contains(source.Files["plugin.js"], []byte(prefix))
	}
	for name, text := range source.Files {
		if path.Ext(name) == ".py" && spelling.Match(text) {
			return true
		}
	}
	return false
}

func (r *Report) unused(key, why string) {
	r.warn(ruleUnusedPermission, r.declared("permissions."+key), "%s; remove the permission, so that operators need not grant it", why)
}

// permissions finds what is asked for and can't be used, and jobs that can't be scheduled.
func (r *Report) permissions() {
	c, b := r.found.Contribution, r.found.Bundle
	if c.Dialect != "" || b.Source() == nil && b.Wasm() != nil && r.found.Imports == nil {
		return
	}
	if len(r.Errors) == 0 && c.HandlersOf(bundle.Job) != nil && !r.mayCall("deerflow_job_schedule") {
		r.warn(ruleJobUnscheduled, r.declared("jobs[0]"), "declaring a job does not start it; schedule it for the user from an action, a tool or a hook")
	}
	if c.TakesGrant {
		return
	}
	r.resources()
	r.secrets()
	if len(r.Errors) == 0 { // A handler that is refused may be the one that would use a power.
		r.powers()
	}
}

func (r *Report) fetches() bool { return r.mayCall("deerflow_fetch") || r.mayCall("http_request") }

func (r *Report) resources() {
	c := r.found.Contribution
	if len(c.Permissions.HTTP) > 0 && !r.fetches() {
		r.unused("http", "no code in a module makes a request")
	}
	switch {
	case c.Permissions.Files == "":
	case !slices.ContainsFunc(c.Handlers, func(h bundle.Handler) bool { return h.Kind.Traits().InThread }):
		r.unused("files", "only tools and hooks are given files, and the plugin has none")
	case !r.mayCall("path_") && !r.mayCall("fd_readdir") && !r.mayCall("deerflow_present"):
		r.unused("files", "no code in the module opens a file")
	}
	if c.Permissions.SharedStorage && !r.mayCall("deerflow_shared_") {
		r.unused("shared_storage", "no code in a module uses shared storage")
	}
}

func (r *Report) secrets() {
	c := r.found.Contribution
	asked := c.Permissions
	verifies := func(name string) bool {
		return slices.ContainsFunc(c.Handlers, func(h bundle.Handler) bool { return h.Verify != nil && h.Verify.Secret == name })
	}
	unsent := ""
	if len(asked.HTTP) == 0 || !r.fetches() {
		unsent = "a secret can go only into a request, and the plugin can make none"
	} else if r.found.Bundle.Source() == nil && !bytes.Contains(r.found.Bundle.Wasm(), []byte("{secret:")) {
		unsent = "the module never writes {{secret:name}}"
	}
	if unsent != "" && slices.ContainsFunc(asked.Secrets, func(name string) bool { return !verifies(name) }) {
		r.unused("secrets", unsent)
	}
	for _, name := range slices.Sorted(maps.Keys(asked.UserSecrets)) {
		hosts, key := asked.UserSecrets[name].Hosts, "user_secrets."+name
		reachable := hostfuncs.Grant{HTTP: asked.HTTP}.Allowed(hostfuncs.Permissions{HTTP: hosts}).HTTP
		switch {
		case verifies(name):
		case len(hosts) == 0:
			r.warn(ruleUnusedPermission, r.declared("permissions."+key), "it has no hosts, and checks no webhook; list the hosts that may receive it")
		case len(reachable) == 0:
			r.warn(ruleUnusedPermission, r.declared("permissions."+key), "the plugin can reach none of its hosts; add %.200s to permissions.http", hosts[0])
		case unsent != "":
			r.unused(key, unsent)
		}
	}
}

func (r *Report) powers() {
	c := r.found.Contribution
	asked := c.Permissions
	for i, point := range asked.Hooks {
		if !slices.ContainsFunc(c.HandlersOf(bundle.Hook), func(h bundle.Handler) bool { return h.On == point }) {
			r.unused(fmt.Sprintf("hooks[%d]", i), "the plugin has no hook at "+string(point))
		}
	}
	if asked.Jobs && c.HandlersOf(bundle.Job) == nil {
		r.unused("jobs", "the plugin declares no job")
	}
	if asked.Webhooks && c.HandlersOf(bundle.Webhook) == nil {
		r.unused("webhooks", "the plugin declares no webhook")
	}
	if asked.Model && !r.mayCall("deerflow_model") {
		r.unused("model", "no code asks the model")
	}
	switch {
	case asked.Threads == "":
	case !r.mayCall("deerflow_thread_") && !r.mayCall("deerflow_run_"):
		r.unused("threads", "no code reads a conversation or starts a run")
	case asked.Threads == hostfuncs.ThreadsRun && !r.mayCall("deerflow_run_start"):
		r.warn(ruleUnusedPermission, r.declared("permissions.threads"), `no code starts a run; ask for "read"`)
	}
}

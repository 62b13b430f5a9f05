package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func (r *Report) schemas() {
	for i, tool := range r.found.Contribution.HandlersOf(bundle.Tool) {
		for _, fix := range schema.Unportable(tool.InputSchema) {
			r.warn(ruleProviderSchema, r.declared(fmt.Sprintf("tools[%d].input_schema", i)), "%s", fix)
		}
	}
}

// permissions goes by the module's imports, since linkers drop those that no code calls.
// An engine imports the same for every script, so it tells nothing.
func (r *Report) permissions() {
	c, wasm := r.found.Contribution, r.found.Bundle.Wasm()
	if c.Dialect != "" || r.found.Bundle.Source() != nil || wasm != nil && r.found.Imports == nil {
		return
	}
	imports := func(prefix string) bool {
		return slices.ContainsFunc(r.found.Imports, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	usesHostFunc := func(permission string) bool {
		return slices.ContainsFunc(hostfuncs.Funcs(), func(f hostfuncs.Func) bool { return f.Permission == permission && imports(f.Name) })
	}
	unused := func(key, why string) {
		r.warn(ruleUnusedPermission, r.declared("permissions."+key), "%s; remove the permission, so that operators need not grant it", why)
	}
	asked, fetches := c.Permissions, usesHostFunc("http") || imports("http_request")
	if len(asked.HTTP) > 0 && !fetches {
		unused("http", "no code in a module makes a request")
	}
	switch {
	case len(asked.Secrets) == 0:
	case len(asked.HTTP) == 0 || !fetches:
		unused("secrets", "a secret can go only into a request, and the plugin can make none")
	case !bytes.Contains(wasm, []byte("{secret:")):
		unused("secrets", "the module never writes {{secret:name}}")
	}
	switch {
	case asked.Files == "":
	case !slices.ContainsFunc(c.Handlers, func(h bundle.Handler) bool { return h.Kind.Traits().InThread }):
		unused("files", "only tools are given files, and the plugin has none")
	case !imports("path_") && !imports("fd_readdir"):
		unused("files", "no code in the module opens a file")
	}
	if asked.SharedStorage && !usesHostFunc("shared_storage") {
		unused("shared_storage", "no code in a module uses shared storage")
	}
}

func (r *Report) slowPath() {
	if why := r.found.Unresettable; why != "" {
		file := r.found.Bundle.WasmName()
		r.warn(ruleSlowPath, spot{file, 0, file}, "%s; avoid that, or build it with deerflow's PDK, and calls will reuse an instance", why)
	}
}

// operator checks a plugin that loads against the record that it was loaded with.
func (r *Report) operator(source runtime.Source, grantFile string) {
	c := r.found.Contribution
	if source.Config["enabled"] == true && !c.Enabled {
		r.warn(ruleNeverEnabled, r.declared("enabled"), "return the value of config.enabled")
	}
	if yaml := source.Grant.Missing(c.Permissions); yaml != "" && grantFile != "" {
		r.warn(ruleMissingGrant, spot{place: grantFile}, "add %s", yaml)
	}
}

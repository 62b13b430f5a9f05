package lint

import (
	"fmt"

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

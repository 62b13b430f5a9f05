package lint

import "github.com/deerflow-wasm/deerflow/runtime/bundle"

var warnings []bundle.Rule

// Rules lists all that a report can hold: the loader's errors, then the warnings.
func Rules() []bundle.Rule { return append(bundle.Rules(), warnings...) }

func warning(id, message string) bundle.Rule {
	r := bundle.Rule{ID: id, Message: message, Warning: true}
	warnings = append(warnings, r)
	return r
}

// The warnings are about what would break later, or surprise someone.
var (
	ruleScriptSyntax     = warning("script-syntax", "Browser code does not parse")
	ruleBareImport       = warning("import-bare", "The browser cannot resolve a bare import")
	ruleAbsoluteImport   = warning("import-absolute", "Browser code loads an absolute URL")
	ruleUnlistedImport   = warning("import-unlisted", "Browser code loads a file that is not served")
	ruleModuleMismatch   = warning("module-mismatch", "The default export does not match the declaration")
	ruleSurface          = warning("surface-refused", "The workspace refuses a surface of the module")
	ruleToolView         = warning("tool-view-refused", "The workspace would not draw a tool view of the module")
	ruleInnerHTML        = warning("inner-html", "Text is written into the page as HTML")
	ruleGatewayFetch     = warning("gateway-fetch", "Browser code calls the gateway's own routes")
	ruleAssetSecret      = warning("asset-secret", "Browser code holds what looks like a key")
	ruleSourceMap        = warning("source-map", "A source map is among the assets")
	ruleUnusedPermission = warning("permission-unused", "A permission is asked for and never used")
	ruleJobUnscheduled   = warning("job-unscheduled", "A job is declared and never scheduled")
	ruleMissingGrant     = warning("grant-missing", "The plugin asks for more than it is granted")
	ruleProviderSchema   = warning("schema-portability", "Some model providers reject this schema")
	ruleSlowPath         = warning("slow-path", "The module needs a new instance for every call")
	ruleNeverEnabled     = warning("never-enabled", "The operator cannot enable this plugin")
)

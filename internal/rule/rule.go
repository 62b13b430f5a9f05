// Package rule lists all that can be wrong with a bundle. People configure code
// scanners by these ids, and programs match on the messages, so neither ever changes.
package rule

import "slices"

// Rule is one kind of fault.
type Rule struct {
	ID      string
	Message string
	// Warning is true if a bundle that breaks the rule still loads.
	Warning bool
}

var all []Rule

// All lists the errors, then the warnings.
func All() []Rule { return slices.Clone(all) }

func failure(id, message string) Rule { return register(Rule{id, message, false}) }
func warning(id, message string) Rule { return register(Rule{id, message, true}) }

func register(r Rule) Rule {
	all = append(all, r)
	return r
}

// DeerFlow's rules, in its words.
var (
	Contract           = failure("contract-version", "Unsupported plugin contract")
	Empty              = failure("empty-plugin", "A plugin must contribute a browser module, backend action or tool")
	Tool               = failure("tool-declaration", "Model tools require unique names, descriptions and async handlers")
	Schema             = failure("tool-schema", "Invalid plugin object schema")
	Action             = failure("action-declaration", "Backend actions require unique names and async handlers")
	Transport          = failure("frontend-transport", "Unsupported browser transport")
	Code               = failure("frontend-code", "Browser code must be nonempty and at most 512 KiB")
	Manifest           = failure("manifest-format", "Unsupported browser asset manifest; expected schema_version 1")
	ManifestKey        = failure("manifest-duplicate-key", "Duplicate browser manifest key")
	ManifestPaths      = failure("manifest-paths", "Browser manifest must list unique asset paths")
	ManifestEntry      = failure("manifest-entry", "Browser manifest entry must be a listed JavaScript module")
	AssetType          = failure("asset-type", "Unsupported browser asset file type")
	AssetRoot          = failure("asset-root-symlink", "Browser asset root must not be a symlink")
	AssetSymlink       = failure("asset-symlink", "Browser assets must not contain symlinks")
	AssetFile          = failure("asset-file", "Browser asset must be a regular file inside its package")
	AssetSize          = failure("asset-size", "Browser asset size limit exceeded")
	Namespace          = failure("namespace", "Invalid settings contribution or namespace")
	Settings           = failure("settings", "Settings require a title and between 1 and 32 fields")
	Field              = failure("field-declaration", "Invalid or duplicate settings field")
	LengthBound        = failure("field-length-bound", "Invalid string length bound")
	NumericBounds      = failure("field-numeric-bounds", "Invalid numeric bounds")
	ModuleName         = failure("frontend-module", "Invalid frontend module identifier")
	PublicFields       = failure("public-fields", "Frontend fields must reference unique declared settings")
	DuplicateNamespace = failure("duplicate-namespace", "Duplicate plugin namespace")
	DuplicateModule    = failure("duplicate-module", "Duplicate browser module")

	// A problem with FieldValue has a message of its own, which names the field.
	FieldValue = failure("field-value", "A setting's value must fit its field")
)

// The rules that DeerFlow, whose plugins are Python packages, does not have.
var (
	NotBundle   = failure("not-a-bundle", "Not a plugin bundle")
	Archive     = failure("archive", "Invalid bundle archive")
	BundleFile  = failure("bundle-file", "Bundle files must be regular files inside the bundle")
	BundleSize  = failure("bundle-size", "Bundle size limit exceeded")
	ManyModules = failure("many-modules", "A bundle must have at most one backend module")
	Declaration = failure("declaration-format", "Invalid plugin declaration")
	Permissions = failure("permissions", "Invalid plugin permissions")
	Signature   = failure("signature", "Invalid bundle signature")
	Wasm        = failure("wasm-invalid", "The sandbox cannot run this module")
	Start       = failure("wasm-start", "The module fails as it starts")
)

// What would break later, or surprise.
var (
	ScriptSyntax     = warning("script-syntax", "Browser code does not parse")
	BareImport       = warning("import-bare", "The browser cannot resolve a bare import")
	AbsoluteImport   = warning("import-absolute", "Browser code loads an absolute URL")
	UnlistedImport   = warning("import-unlisted", "Browser code loads a file that is not served")
	ModuleMismatch   = warning("module-mismatch", "The default export does not match the declaration")
	InnerHTML        = warning("inner-html", "Text is written into the page as HTML")
	GatewayFetch     = warning("gateway-fetch", "Browser code calls the gateway's own routes")
	AssetSecret      = warning("asset-secret", "Browser code holds what looks like a key")
	SourceMap        = warning("source-map", "A source map is among the assets")
	UnusedPermission = warning("permission-unused", "A permission is asked for and never used")
	MissingGrant     = warning("grant-missing", "The plugin asks for more than it is granted")
	ProviderSchema   = warning("schema-portability", "Some model providers reject this schema")
	SlowPath         = warning("slow-path", "The module needs a new instance for every call")
	NeverEnabled     = warning("never-enabled", "The operator cannot enable this plugin")
)

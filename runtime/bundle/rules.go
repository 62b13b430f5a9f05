package bundle

import "slices"

// Rule is one thing that can be wrong with a bundle. People configure code scanners
// by its ID, and programs match on its Message, so neither ever changes.
type Rule struct {
	ID      string
	Message string
	// Warning is true if a bundle that breaks the rule still loads.
	Warning bool
}

var rules []Rule

// Rules lists the rules that stop a bundle from loading.
func Rules() []Rule { return slices.Clone(rules) }

func failure(id, message string) Rule {
	r := Rule{ID: id, Message: message}
	rules = append(rules, r)
	return r
}

// DeerFlow's rules, in its words.
var (
	ruleContract           = failure("contract-version", "Unsupported plugin contract")
	ruleEmpty              = failure("empty-plugin", "A plugin must contribute a browser module, backend action or tool")
	ruleTool               = failure("tool-declaration", "Model tools require unique names, descriptions and async handlers")
	ruleSchema             = failure("tool-schema", "Invalid plugin object schema")
	ruleAction             = failure("action-declaration", "Backend actions require unique names and async handlers")
	ruleTransport          = failure("frontend-transport", "Unsupported browser transport")
	ruleCode               = failure("frontend-code", "Browser code must be nonempty and at most 512 KiB")
	ruleManifest           = failure("manifest-format", "Unsupported browser asset manifest; expected schema_version 1")
	ruleManifestKey        = failure("manifest-duplicate-key", "Duplicate browser manifest key")
	ruleManifestPaths      = failure("manifest-paths", "Browser manifest must list unique asset paths")
	ruleManifestEntry      = failure("manifest-entry", "Browser manifest entry must be a listed JavaScript module")
	ruleAssetType          = failure("asset-type", "Unsupported browser asset file type")
	ruleAssetRoot          = failure("asset-root-symlink", "Browser asset root must not be a symlink")
	ruleAssetSymlink       = failure("asset-symlink", "Browser assets must not contain symlinks")
	ruleAssetFile          = failure("asset-file", "Browser asset must be a regular file inside its package")
	ruleAssetSize          = failure("asset-size", "Browser asset size limit exceeded")
	ruleNamespace          = failure("namespace", "Invalid settings contribution or namespace")
	ruleSettings           = failure("settings", "Settings require a title and between 1 and 32 fields")
	ruleField              = failure("field-declaration", "Invalid or duplicate settings field")
	ruleLengthBound        = failure("field-length-bound", "Invalid string length bound")
	ruleNumericBounds      = failure("field-numeric-bounds", "Invalid numeric bounds")
	ruleModuleName         = failure("frontend-module", "Invalid frontend module identifier")
	rulePublicFields       = failure("public-fields", "Frontend fields must reference unique declared settings")
	ruleDuplicateNamespace = failure("duplicate-namespace", "Duplicate plugin namespace")
	ruleDuplicateModule    = failure("duplicate-module", "Duplicate browser module")

	// A problem with ruleFieldValue has a message of its own, which names the field.
	ruleFieldValue = failure("field-value", "A setting's value must fit its field")
)

// The rules that DeerFlow, whose plugins are Python packages, does not have. Those that
// other packages report or look for are exported.
var (
	RuleNotBundle   = failure("not-a-bundle", "Not a plugin bundle")
	ruleArchive     = failure("archive", "Invalid bundle archive")
	ruleBundleFile  = failure("bundle-file", "Bundle files must be regular files inside the bundle")
	ruleBundleSize  = failure("bundle-size", "Bundle size limit exceeded")
	ruleManyModules = failure("many-modules", "A bundle must have at most one backend module")
	ruleDeclaration = failure("declaration-format", "Invalid plugin declaration")
	rulePermissions = failure("permissions", "Invalid plugin permissions")
	ruleHook        = failure("hook-declaration", "Invalid hook")
	ruleJob         = failure("job-declaration", "Invalid job")
	ruleWebhook     = failure("webhook-declaration", "Invalid webhook")
	ruleDataVersion = failure("data-version", "Invalid data version")
	RuleSignature   = failure("signature", "Invalid bundle signature")
	RuleEngine      = failure("engine", "The host has no engine for this source")
	RuleWasm        = failure("wasm-invalid", "The sandbox cannot run this module")
	RuleStart       = failure("wasm-start", "The module fails as it starts")
)

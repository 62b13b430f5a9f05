package bundle

import (
	"fmt"
	"strings"
	"unicode"
)

// Problem is a rule that a bundle breaks.
type Problem struct {
	// Message names the rule. Where DeerFlow has the rule, these are its words.
	Message string `json:"message"`
	// Place is a file, or a file and a key such as "plugin.json: tools[0].name".
	// A declaration that the module returned is called "install".
	Place string `json:"place"`
	// Fix says what is wrong there and what to do.
	Fix string `json:"fix"`

	cause error
}

func problem(message, place, fix string, args ...any) error {
	return &Problem{Message: message, Place: place, Fix: fmt.Sprintf(fix, args...)}
}

// Error gives the message, then the place and the fix. They quote the bundle, so
// control characters are blanked: the text is one line, and safe on a terminal.
func (p *Problem) Error() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, p.Message+" ("+p.Place+"): "+p.Fix)
}

// Unwrap gives fs.ErrNotExist where a file is missing.
func (p *Problem) Unwrap() error { return p.cause }

// DeerFlow's messages. Programs match on them, so they never change.
const (
	msgContract           = "Unsupported plugin contract"
	msgEmpty              = "A plugin must contribute a browser module, backend action or tool"
	msgTool               = "Model tools require unique names, descriptions and async handlers"
	msgSchema             = "Invalid plugin object schema"
	msgAction             = "Backend actions require unique names and async handlers"
	msgTransport          = "Unsupported browser transport"
	msgCode               = "Browser code must be nonempty and at most 512 KiB"
	msgManifest           = "Unsupported browser asset manifest; expected schema_version 1"
	msgManifestKey        = "Duplicate browser manifest key"
	msgManifestPaths      = "Browser manifest must list unique asset paths"
	msgManifestEntry      = "Browser manifest entry must be a listed JavaScript module"
	msgAssetType          = "Unsupported browser asset file type"
	msgAssetRoot          = "Browser asset root must not be a symlink"
	msgAssetSymlink       = "Browser assets must not contain symlinks"
	msgAssetFile          = "Browser asset must be a regular file inside its package"
	msgAssetSize          = "Browser asset size limit exceeded"
	msgNamespace          = "Invalid settings contribution or namespace"
	msgSettings           = "Settings require a title and between 1 and 32 fields"
	msgField              = "Invalid or duplicate settings field"
	msgLengthBound        = "Invalid string length bound"
	msgNumericBounds      = "Invalid numeric bounds"
	msgModule             = "Invalid frontend module identifier"
	msgPublicFields       = "Frontend fields must reference unique declared settings"
	msgDuplicateNamespace = "Duplicate plugin namespace"
	msgDuplicateModule    = "Duplicate browser module"
)

// The messages for what DeerFlow, whose plugins are Python packages, has no rule about.
const (
	msgNotBundle   = "Not a plugin bundle"
	msgArchive     = "Invalid bundle archive"
	msgBundleFile  = "Bundle files must be regular files inside the bundle"
	msgBundleSize  = "Bundle size limit exceeded"
	msgManyModules = "A bundle must have at most one backend module"
	msgDeclaration = "Invalid plugin declaration"
	msgPermissions = "Invalid plugin permissions"
)

package bundle

// Transport is how browser code reaches the page.
type Transport string

const (
	// Inline is one self-contained module, given in the declaration.
	Inline Transport = "inline-v1"
	// Assets is the files that a manifest lists.
	Assets Transport = "assets-v1"
)

// Frontend is a plugin's browser code, as it was when the plugin loaded.
type Frontend struct {
	// Module is the identifier that the code's default export must repeat.
	Module    string
	Transport Transport
	// Revision is a SHA-256 in hex, which changes when any of the code does.
	Revision string
	// PublicFields are the keys of the settings that the browser may see.
	PublicFields []string
	// Code is the module of the Inline transport.
	Code []byte
	// Entry is the path of the first module in Files, for the Assets transport.
	Entry string
	// Root is the folder of [Source.Files] that has the manifest. It is empty if the assets lie in the bundle itself.
	Root string
	// Files are the assets, by their paths in the manifest.
	Files map[string]Asset
}

// Asset is one file that the browser may load.
type Asset struct {
	// MediaType is its MIME type, with no parameters.
	MediaType string
	Data      []byte
}

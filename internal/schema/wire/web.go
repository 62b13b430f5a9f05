package wire

import "time"

// KeySecret is the name of the secret that holds a provider's key.
const KeySecret = "api_key"

// WebMemory is the most bytes that a call of the web guest may hold.
const WebMemory = 512 << 20

// WebConfig is what the web guest is installed with. It is installed once for each tool.
type WebConfig struct {
	// Provider is empty if pages are fetched directly.
	Provider string `json:"provider"`
	BaseURL  string `json:"base_url"`
	// Host is all that the guest asks to reach.
	Host       string        `json:"host"`
	HasKey     bool          `json:"has_key"`
	MaxResults int           `json:"max_results"`
	Timeout    time.Duration `json:"timeout"`
}

// A search gives at most MaxResults, which is Tavily's limit, each with MaxHitChars of content.
const (
	MaxResults  = 20
	MaxHitChars = 2000
)

// WebSearch is the arguments of web_search.
type WebSearch struct {
	Query      string `json:"query" jsonschema:"minLength=1,maxLength=400"`
	MaxResults int    `json:"max_results,omitempty" jsonschema:"minimum=1" jsonschema_description:"At most 20."`
}

// WebFetch is the arguments of web_fetch.
type WebFetch struct {
	URL string `json:"url" jsonschema:"maxLength=8000" jsonschema_description:"The whole address, with http:// or https://."`
}

// Fetched is the answer of web_fetch.
type Fetched struct {
	// Body is the whole text of a page, or else the bytes of File.
	Body []byte `json:"body"`
	File *File  `json:"file"`
	// Failure says why there is neither, in words for a model.
	Failure string `json:"failure"`
}

// File is what a server says of something that is not text.
type File struct {
	// Type is a media type in lower case.
	Type string `json:"type"`
	Name string `json:"name"`
}

// ImageSearch is the arguments of image_search.
type ImageSearch struct {
	Query      string `json:"query" jsonschema:"minLength=1,maxLength=380"`
	MaxResults int    `json:"max_results,omitempty" jsonschema:"minimum=1" jsonschema_description:"At most 20."`
	Size       string `json:"size,omitempty" jsonschema:"enum=Small,enum=Medium,enum=Large,enum=Wallpaper"`
	Type       string `json:"type_image,omitempty" jsonschema:"enum=photo,enum=clipart,enum=gif,enum=transparent,enum=line"`
	Layout     string `json:"layout,omitempty" jsonschema:"enum=Square,enum=Tall,enum=Wide"`
}

package pdk

import (
	"encoding/json"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// Plugin is all that a plugin offers and asks for. The host checks it when it
// loads the bundle, as does "deerflow plugin validate".
type Plugin struct {
	// Namespace is the plugin's unique name, like "acme.notes". It is part of
	// its URLs and tool names, and its stored data belongs to it.
	Namespace string
	// Title and Description are shown on the plugin's card.
	Title, Description string
	// Version is the plugin's own, like "1.0.0".
	Version string
	// Enabled is the switch that lets handlers run. The operator's
	// config.enabled replaces it.
	Enabled bool
	// DataVersion is the version of what the plugin stores. The default is 1,
	// and any higher one needs a Migrate handler.
	DataVersion int
	// Fields are the settings that the operator, or each user, may change.
	Fields []Field
	// Frontend is the browser code, if any.
	Frontend Frontend
	// Handlers are made by Action, Tool, Job, Webhook, Migrate and the four hooks, such as BeforeTool.
	Handlers []Handler
	// Permissions are the powers asked of the operator.
	Permissions Permissions
	// Install, if set, runs when the plugin is loaded. It gets the
	// operator's private config, a JSON object, and the plugin with Enabled and
	// the fields already set from it. It may change the plugin, and fill
	// variables that every call will start with. An error stops the load.
	// If it writes to /data, which is then an empty scratch folder, it also runs
	// on each user's own, once for each version. It must close what it opens.
	Install func(p *Plugin, config json.RawMessage) error

	host host.Conn
}

// Path is Call.Path for use in Install, which has only /data and /tmp.
func (p *Plugin) Path(name string) string { return (&Call{p.host}).Path(name) }

// Field is a setting. A key of the same name in the operator's config replaces
// its default. It is no place for a secret.
type Field struct {
	// Key names the setting in config and in Settings.
	Key string `json:"key"`
	// Title and Description are for people.
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	// Default is a bool, an int or a string, and so gives the field's kind.
	Default any `json:"default"`
	// Min and Max bound an int. Write them as new(1).
	Min *int `json:"minimum,omitempty"`
	Max *int `json:"maximum,omitempty"`
	// MaxLength bounds a string, in characters. The default is 256, the most 4096.
	MaxLength int `json:"max_length,omitempty"`
	// Scope is "user" for a setting that each user may change, on the plugin's card.
	Scope string `json:"scope,omitempty"`
}

// Frontend is a plugin's browser module.
type Frontend struct {
	// Module is the identifier in the module's default export, like "notes.v1".
	Module string `json:"module"`
	// Code is the text of a self-contained ES module, usually from go:embed.
	// Without it, the module is the files that Manifest lists.
	Code string `json:"code,omitempty"`
	// Manifest is a path in the bundle. The default is ui_manifest.json.
	Manifest string `json:"manifest,omitempty"`
	// PublicFields are the keys of the settings that the browser may read.
	PublicFields []string `json:"public_fields,omitempty"`
}

// Permissions are powers that need the operator's grant. A plugin that isn't
// granted one still loads, and using it gives ErrDenied.
type Permissions struct {
	// HTTP lists the hosts for Call.Fetch: "api.example.com", "*.example.com",
	// or "*" for whichever the operator grants.
	HTTP []string `json:"http,omitempty"`
	// Secrets lists the names given to Secret.
	Secrets []string `json:"secrets,omitempty"`
	// UserSecrets are the secrets that each user gives, by the names given to Secret.
	UserSecrets map[string]UserSecret `json:"user_secrets,omitempty"`
	// Files is "read" or "write", for the conversation's files. See Call.Path.
	Files string `json:"files,omitempty"`
	// SharedStorage is for Call.SharedStorage.
	SharedStorage bool `json:"shared_storage,omitempty"`
	// Hooks lists the points of the plugin's hooks: "before_model", "before_tool", "after_tool", "after_run".
	Hooks []string `json:"hooks,omitempty"`
	// Jobs is for Job and Call.Schedule.
	Jobs bool `json:"jobs,omitempty"`
	// Webhooks is for Webhook and Call.WebhookURL.
	Webhooks bool `json:"webhooks,omitempty"`
	// Model is for Call.Model.
	Model bool `json:"model,omitempty"`
	// Threads is "read" for the caller's conversations, or "run" for Call.StartRun as well.
	Threads string `json:"threads,omitempty"`
}

// UserSecret is a credential that each user enters on the plugin's card, or gets by OAuth.
type UserSecret struct {
	// Title and Description label it on the card.
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// Hosts are where it may be sent. With none, it can only verify a webhook.
	Hosts []string `json:"hosts,omitempty"`
	// OAuth, if set, has the user connect an account. The operator supplies the client.
	OAuth *OAuth `json:"oauth,omitempty"`
}

// OAuth is an OAuth 2 provider.
type OAuth struct {
	AuthorizeURL string   `json:"authorize_url"`
	TokenURL     string   `json:"token_url"`
	Scopes       []string `json:"scopes,omitempty"`
}

var registered *Plugin

// Register makes p the plugin of this module. Call it once, from init: main
// never runs.
func Register(p Plugin) {
	if registered != nil {
		panic("pdk.Register was called twice; a module is one plugin")
	}
	registered = &p
}

package bundle

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// Kind says who calls a handler. Handlers of different kinds may share a name.
type Kind string

const (
	// Action is a handler that the plugin's browser code calls.
	Action Kind = "action"
	// Tool is a handler that the model calls.
	Tool Kind = "tool"
	// Hook is a handler that the agent calls at a point in its loop.
	Hook Kind = "hook"
	// Job is a handler that runs in the background, at a time that the plugin has scheduled.
	Job Kind = "job"
	// Webhook is a handler that another service calls, at a user's own URL.
	Webhook Kind = "webhook"
	// Migrate is the handler that brings a user's data up to date. A plugin has
	// one, named "migrate", if its data_version is over 1.
	Migrate Kind = "migrate"
)

// kinds is the table of all that differs between kinds of handler. The loader, the
// runtime and the commands read it, so a new kind needs no case of its own in them.
var kinds = []kindSpec{
	{
		kind: Action, key: "backend", name: spelt(`[a-z][a-z0-9_-]{0,63}`), rule: ruleAction,
		decode: decodeNameAndExport,
		traits: Traits{Heading: "Actions, which its browser code can call", SeesRoles: true, CallerRetries: true},
	},
	{
		kind: Tool, key: "tools", name: spelt(`[a-z][a-z0-9_]{0,63}`), rule: ruleTool,
		decode: decodeTool, check: checkTool, hasSchema: true,
		traits: Traits{Heading: "Tools, which the model can call", InThread: true, ResultForModel: true},
	},
	{
		kind: Hook, key: "hooks", name: spelt(`[a-z][a-z0-9_-]{0,63}`), rule: ruleHook,
		decode: decodeHook, check: checkHook, checkResult: checkHookResult,
		allowedBy: func(h *Handler, p hostfuncs.Permissions) bool { return slices.Contains(p.Hooks, h.On) },
		traits:    Traits{Heading: "Hooks, which run in every conversation", InThread: true, MaxBytes: MaxHookBytes},
	},
	{
		kind: Job, key: "jobs", name: spelt(`[a-z][a-z0-9_-]{0,63}`), rule: ruleJob,
		decode:    decodeNameAndExport,
		allowedBy: func(_ *Handler, p hostfuncs.Permissions) bool { return p.Jobs },
		traits:    Traits{Heading: "Jobs, which it can schedule for a user"},
	},
	{
		kind: Webhook, key: "webhooks", name: spelt(`[a-z][a-z0-9_-]{0,63}`), rule: ruleWebhook,
		decode: decodeWebhook, check: checkWebhook, checkResult: checkWebhookResult,
		allowedBy: func(_ *Handler, p hostfuncs.Permissions) bool { return p.Webhooks },
		traits:    Traits{Heading: "Webhooks, which other services can call", CallerRetries: true, MaxBytes: maxWebhookInput},
	},
}

// Traits say how the host treats one kind of handler. The zero value gives a
// handler the least power.
type Traits struct {
	// Heading introduces a plugin's handlers of the kind to a person.
	Heading string
	// SeesRoles shows the handler all of its caller's principal, and not only the user
	// id. It is for calls that the user makes, and never for those made on their behalf.
	SeesRoles bool
	// CallerRetries means that the caller can try again, so a call for which there is no
	// room is soon refused. Any other call waits its turn.
	CallerRetries bool
	// InThread gives the handler the id and the files of the calling conversation.
	InThread bool
	// ResultForModel means that a model reads the result, which is therefore compacted
	// and held to the plugin's limit on results.
	ResultForModel bool
	// MaxBytes, if set, bounds the input in place of the usual 256 KiB. The result may be as large.
	MaxBytes int
}

// kindSpec is a row of the table.
type kindSpec struct {
	kind   Kind
	traits Traits
	// key names the declaration's list of these handlers.
	key string
	// name is the pattern for a handler's name.
	name spelling
	// rule is the one that a malformed handler breaks.
	rule Rule
	// decode reads one item of the list, and reports whether it is an object.
	decode func(c *checker, item jsontext.Value, r Rule, at place) (Handler, bool)
	// check, if set, applies the kind's own rules to a decoded handler.
	check func(c *checker, h *Handler, at place)
	// hasSchema means that each handler must declare an input_schema.
	hasSchema bool
	// allowedBy, if set, reports whether some permissions let the handler be called.
	allowedBy func(h *Handler, p hostfuncs.Permissions) bool
	// checkResult, if set, says how a result is not of the shape that the host reads.
	checkResult func(h *Handler, result []byte) error
}

// Kinds lists the kinds of handler that a declaration has lists of, which are all but Migrate.
func Kinds() []Kind {
	all := make([]Kind, len(kinds))
	for i := range kinds {
		all[i] = kinds[i].kind
	}
	return all
}

// Traits gives the kind's traits, which are all zero for an unknown kind.
func (k Kind) Traits() Traits { return k.spec().traits }

func (k Kind) spec() *kindSpec {
	for i := range kinds {
		if kinds[i].kind == k {
			return &kinds[i]
		}
	}
	return &kindSpec{}
}

func decodeNameAndExport(c *checker, item jsontext.Value, r Rule, at place) (Handler, bool) {
	var in struct {
		Name   string `json:"name"`
		Export string `json:"export"`
	}
	ok := c.decode(item, &in, r, at)
	return Handler{Name: in.Name, Export: in.Export}, ok
}

const defaultGroup = "extensions"

func decodeTool(c *checker, item jsontext.Value, r Rule, at place) (Handler, bool) {
	var in struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		InputSchema jsontext.Value `json:"input_schema"`
		Group       string         `json:"group"`
		Export      string         `json:"export"`
	}
	ok := c.decode(item, &in, r, at)
	return Handler{
		Name: in.Name, Export: in.Export, Description: in.Description,
		InputSchema: json.RawMessage(in.InputSchema), Group: cmp.Or(in.Group, defaultGroup),
	}, ok
}

func checkTool(c *checker, h *Handler, at place) {
	if strings.TrimSpace(h.Description) == "" {
		c.report(ruleTool, at.at("description"), "tell the model what %.80q does and returns", h.Name)
	}
}

package bundle

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind says who calls a handler. Handlers of different kinds may share a name.
type Kind string

const (
	// Action is a handler that the plugin's browser code calls.
	Action Kind = "action"
	// Tool is a handler that the model calls.
	Tool Kind = "tool"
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
}

// Kinds lists the kinds of handler.
func Kinds() []Kind {
	all := make([]Kind, len(kinds))
	for i := range kinds {
		all[i] = kinds[i].kind
	}
	return all
}

// Traits gives the kind's traits, which are all zero for an unknown kind.
func (k Kind) Traits() Traits {
	for i := range kinds {
		if kinds[i].kind == k {
			return kinds[i].traits
		}
	}
	return Traits{}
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

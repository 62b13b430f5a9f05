package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	defaultExport = "invoke"
	maxHandlers   = 256 // of each kind
)

// reservedParameters are names that DeerFlow passes to every tool itself.
var reservedParameters = []string{"runtime", "config"}

// handlerList is the declaration's list of one kind of handler, not yet decoded.
type handlerList struct {
	*kindSpec
	items []jsontext.Value
}

// handlerLists stands for several keys of the declaration: one for each kind.
type handlerLists []handlerList

func newHandlerLists() handlerLists {
	lists := make(handlerLists, len(kinds))
	for i := range kinds {
		lists[i].kindSpec = &kinds[i]
	}
	return lists
}

// handlers checks the last kind first, because DeerFlow reports a tool's problems before an action's.
func (d *declarer) handlers() {
	for _, list := range slices.Backward(d.in.Handlers) {
		d.out.Handlers = append(d.handlersOf(list), d.out.Handlers...)
	}
}

// handlersOf gives a handler for every item, so that indexes match the declaration's.
// An item that is no object gives one that has only a kind.
func (d *declarer) handlersOf(list handlerList) []Handler {
	if len(list.items) > maxHandlers {
		d.report(ruleBundleSize, d.at(list.key), "a plugin may have at most %d %ss", maxHandlers, list.kind)
		return nil
	}
	var handlers []Handler
	for i, item := range list.items {
		at := d.at(list.key).item(i)
		h, ok := list.decode(&d.checker, item, list.rule, at)
		if !ok {
			handlers = append(handlers, Handler{Kind: list.kind})
			continue
		}
		h.Kind, h.Export = list.kind, cmp.Or(h.Export, defaultExport)
		d.spell(list.name, h.Name, list.rule, at.at("name"))
		if slices.ContainsFunc(handlers, func(earlier Handler) bool { return earlier.Name == h.Name }) {
			d.report(list.rule, at.at("name"), "an earlier %s is called %q; rename one", list.kind, h.Name)
		}
		if list.check != nil {
			list.check(&d.checker, &h, at)
		}
		d.export(h.Export, list.rule, at)
		handlers = append(handlers, h)
	}
	if list.hasSchema {
		d.inputSchemas(handlers, d.at(list.key))
	}
	return handlers
}

func (d *declarer) inputSchemas(handlers []Handler, list place) {
	for i := range handlers {
		h := &handlers[i]
		if h.Export == "" { // The item is no object, which has been reported.
			continue
		}
		if err := d.compile(h); err != nil {
			h.InputSchema = nil
			d.report(ruleSchema, list.item(i).at("input_schema"), "%v", err)
		}
	}
}

func (d *declarer) compile(h *Handler) error {
	text := jsontext.Value(h.InputSchema)
	if absent(text) {
		return errors.New(`it is missing; a tool with no parameters has {"type": "object"}`)
	}
	if err := text.Compact(); err != nil {
		return err
	}
	compiled, err := d.schemas.Compile(text)
	if err != nil {
		return err
	}
	if !compiled.IsObject() {
		return errors.New(`its top level must have "type": "object"`)
	}
	if i := slices.IndexFunc(reservedParameters, compiled.HasProperty); i >= 0 {
		return fmt.Errorf("the parameter name %q is reserved; rename it", reservedParameters[i])
	}
	h.InputSchema, h.schema = json.RawMessage(text), compiled
	return nil
}

// export reports a missing export once, however many handlers name it.
func (d *declarer) export(name string, r Rule, at place) {
	if slices.Contains(d.badExports, name) {
		return
	}
	if d.bundle.wasmName == "" {
		d.report(r, at, "the bundle has no module to handle it; add plugin.wasm")
	} else if err := d.checkExport(name); err != nil {
		d.report(r, at.at("export"), "%v", err)
	} else {
		return
	}
	d.badExports = append(d.badExports, name)
}

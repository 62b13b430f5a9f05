package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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

// powers refuses a handler that could never be called, since the plugin does not ask for what it needs.
func (d *declarer) powers() {
	if d.out.TakesGrant {
		return
	}
	asked := d.out.Permissions
	for _, list := range d.in.Handlers {
		for i, h := range d.out.HandlersOf(list.kind) {
			at := d.at(list.key).item(i)
			switch {
			case h.Export == "", h.Kind == Hook && h.On.Validate() != nil: // That has been reported.
			case !h.AllowedBy(asked) && h.Kind == Hook:
				d.report(list.rule, at, "it would never run; add %q to permissions.hooks", h.On)
			case !h.AllowedBy(asked):
				d.report(list.rule, at, "it would never run; set permissions.%s to true", list.key)
			case h.Verify != nil && !h.Verify.hasSecretIn(asked):
				d.report(list.rule, at.at("verify").at("secret"), "%.80q is in neither permissions.user_secrets nor permissions.secrets", h.Verify.Secret)
			}
		}
	}
}

// dataVersion gives a plugin whose data has had more than one version its migrate handler.
func (d *declarer) dataVersion() {
	version, at := int64(1), d.at("data_version")
	if !d.decode(d.in.DataVersion, &version, ruleDataVersion, at) || version < 1 || version > math.MaxInt32 {
		d.report(ruleDataVersion, at, "it must be a whole number from 1 to %d", math.MaxInt32)
		version = 1
	}
	d.out.DataVersion = int(version)
	if version == 1 {
		return
	}
	h := Handler{Kind: Migrate, Name: string(Migrate), Export: defaultExport}
	if d.bundle.wasmName != "" && d.bundle.source == nil && d.checkExport(h.Name) == nil {
		h.Export = h.Name
	}
	d.export(h.Export, ruleDataVersion, at)
	d.out.Handlers = append(d.out.Handlers, h)
}

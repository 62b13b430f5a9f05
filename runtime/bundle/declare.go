package bundle

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// declaration is the top level of the JSON. What has a rule of its own stays
// undecoded until that rule's turn, so that a wrong type gets the rule's message.
type declaration struct {
	Schema      string           `json:"$schema"` // for editors
	APIVersion  jsontext.Value   `json:"api_version"`
	Namespace   jsontext.Value   `json:"namespace"`
	Title       jsontext.Value   `json:"title"`
	Description string           `json:"description"`
	Version     string           `json:"version"`
	Enabled     jsontext.Value   `json:"enabled"`
	Reseeds     bool             `json:"reseeds"`
	Fields      []jsontext.Value `json:"fields"`
	Frontend    jsontext.Value   `json:"frontend"`
	Backend     []jsontext.Value `json:"backend"`
	Tools       []jsontext.Value `json:"tools"`
	Permissions jsontext.Value   `json:"permissions"`
}

// declarer builds a Contribution, one rule at a time.
type declarer struct {
	bundle  *Bundle
	source  string // "plugin.json" or "install"
	text    []byte
	config  map[string]any
	handler func(export string) error

	in      declaration
	schemas schema.Compiler
	out     Contribution
}

// Declare checks a declaration and reads the assets that it names. It stops at
// the first Problem, in DeerFlow's order.
//
// installed is what the module's install export returned, or nil if there is no
// such export. Then plugin.json is the declaration, and the operator's config
// replaces its "enabled" and the value of any field that a key names.
//
// handler says why an export of the module cannot be a handler, or gives nil. It
// is not called for a bundle with no module.
func (b *Bundle) Declare(installed []byte, config map[string]any, handler func(export string) error) (*Contribution, error) {
	d := declarer{bundle: b, source: "install", text: installed, handler: handler}
	switch {
	case installed == nil && b.declaration == nil:
		return nil, problem(msgDeclaration, declarationFile, "the module exports no install, so the bundle needs this file")
	case installed == nil:
		d.source, d.text, d.config = declarationFile, b.declaration, config
	case b.declaration != nil:
		return nil, problem(msgDeclaration, declarationFile, "the module declares itself through install; remove this file")
	}
	for _, rule := range []func() error{
		d.contract, d.notEmpty, d.tools, d.toolSchemas, d.actions, d.frontend,
		d.namespace, d.title, d.settings, d.module, d.publicFields, d.permissions,
	} {
		if err := rule(); err != nil {
			return nil, err
		}
	}
	contribution := d.out // a pointer into d would keep the whole bundle in memory
	return &contribution, nil
}

// contract looks at the version before any other key, since a later contract
// will have keys that this one lacks.
func (d *declarer) contract() error {
	if len(d.text) > maxDeclarationBytes {
		return problem(msgBundleSize, d.source, "the declaration has %d bytes, and the limit is %s", len(d.text), byteSize(maxDeclarationBytes))
	}
	if err := checkSyntax(d.text, msgDeclaration, d.source); err != nil {
		return err
	}
	var head struct {
		APIVersion jsontext.Value `json:"api_version"`
	}
	if peek(d.text, &head); head.APIVersion != nil && !bytes.Equal(head.APIVersion, []byte("1")) {
		return problem(msgContract, d.at("api_version"), "this deerflow speaks version 1, not %.40s", head.APIVersion)
	}
	if err := d.decode(d.text, &d.in, msgDeclaration, ""); err != nil {
		return err
	}
	d.out.Description, d.out.Version, d.out.Reseeds = d.in.Description, d.in.Version, d.in.Reseeds
	return nil
}

func (d *declarer) notEmpty() error {
	if absent(d.in.Frontend) && len(d.in.Backend) == 0 && len(d.in.Tools) == 0 {
		return problem(msgEmpty, d.source, `declare at least one of "frontend", "backend" and "tools"`)
	}
	return nil
}

func (d *declarer) permissions() error {
	if err := d.decode(d.in.Permissions, &d.out.Permissions, msgPermissions, "permissions"); err != nil {
		return err
	}
	if err := d.out.Permissions.Validate(); err != nil {
		return problem(msgPermissions, d.at("permissions"), "%v", err)
	}
	return nil
}

// at is the place of a key in the declaration.
func (d *declarer) at(key string) string { return placeIn(d.source, key) }

func (d *declarer) decode(value jsontext.Value, into any, message, key string) error {
	return decode(value, into, message, d.source, key)
}

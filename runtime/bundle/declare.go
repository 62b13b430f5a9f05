package bundle

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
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
	DataVersion jsontext.Value   `json:"data_version"`
	Fields      []jsontext.Value `json:"fields"`
	Frontend    jsontext.Value   `json:"frontend"`
	Handlers    handlerLists
	Permissions jsontext.Value `json:"permissions"`
}

// declarer builds a Contribution, one rule at a time. It goes on after a problem.
type declarer struct {
	checker
	bundle      *Bundle
	source      place
	text        []byte
	config      map[string]any
	checkExport func(export string) error

	in         declaration
	schemas    schema.Compiler
	badExports []string
	out        Contribution
}

// Check checks a declaration and reads the assets that it names. It gives up to 200
// problems, in DeerFlow's order. If there is any, the declaration holds what could
// be read, and is good only for further checks.
//
// installed is what the module's install export returned, or nil if there is no
// such export. Then plugin.json is the declaration, and the operator's config
// replaces its "enabled" and the value of any field that a key names.
//
// checkExport says why an export of the module cannot be a handler, or gives nil. It
// is not called for a bundle with no module.
func (b *Bundle) Check(installed []byte, config map[string]any, checkExport func(export string) error) (*Contribution, []*Problem) {
	d := declarer{bundle: b, source: b.returnedBy("install"), text: installed, checkExport: checkExport}
	d.in.Handlers = newHandlerLists()
	switch {
	case installed == nil && b.declaration == nil:
		d.report(ruleDeclaration, inFile(declarationFile),
			"the module exports no install, so it needs this file beside it, and the bundle is then their folder or zip, not the .wasm")
		return &Contribution{}, d.found()
	case installed == nil:
		d.source, d.text, d.config = inFile(declarationFile), b.declaration, config
		d.out.Paths = []string{declarationFile}
	case b.declaration != nil:
		d.report(ruleDeclaration, inFile(declarationFile), "the module declares itself through install; remove this file")
	}
	return d.run()
}

func (b *Bundle) returnedBy(export string) place { return place{name: export, file: b.wasmName} }

// Locate says where a key of the declaration, such as tools[0].name, was written:
// at a line of plugin.json, or else in the module, with the line 0.
func (b *Bundle) Locate(key string) (file string, line int) {
	if b.declaration == nil {
		return b.wasmName, 0
	}
	return declarationFile, place{key: key}.lineIn(b.declaration)
}

func (d *declarer) run() (*Contribution, []*Problem) {
	if d.contract() {
		for _, check := range []func(){
			d.notEmpty, d.handlers, d.frontend,
			d.namespace, d.title, d.settings, d.module, d.publicFields, d.permissions, d.powers, d.dataVersion,
		} {
			check()
		}
	}
	if d.source.name == declarationFile {
		d.findLines(declarationFile, d.text)
	}
	for _, p := range d.problems {
		if p.File == d.bundle.wasmName {
			p.Line = 0 // The line is one of the JSON that install returned, and means nothing in the module.
		}
	}
	if d.bundle.wasmName != "" {
		d.out.Paths = append(d.out.Paths, d.bundle.wasmName)
	}
	if d.bundle.source != nil {
		d.out.Engine = d.bundle.source.Engine
	}
	slices.Sort(d.out.Paths)
	d.out.Paths = slices.Compact(d.out.Paths)
	declared := d.out // It is copied because a pointer into d would keep the whole bundle in memory.
	return &declared, d.found()
}

// contract reports whether the other rules can be checked. It looks at the version
// before any other key, since a later contract will have keys that this one lacks.
func (d *declarer) contract() bool {
	if len(d.text) > maxDeclarationBytes {
		d.report(ruleBundleSize, d.source, "the declaration has %d bytes, and the limit is %s", len(d.text), byteSize(maxDeclarationBytes))
		return false
	}
	if !d.isObject(d.text, ruleDeclaration, d.source) {
		return false
	}
	var head struct {
		APIVersion jsontext.Value `json:"api_version"`
	}
	peek(d.text, &head)
	if head.APIVersion != nil && !bytes.Equal(head.APIVersion, []byte("1")) {
		d.report(ruleContract, d.at("api_version"), "this deerflow speaks version 1, not %.40s", head.APIVersion)
		return false
	}
	if !d.hasUniqueKeys(d.text, ruleDeclaration, d.source) {
		return false
	}
	d.decode(d.text, &d.in, ruleDeclaration, d.source)
	d.out.Description, d.out.Version, d.out.Reseeds = d.in.Description, d.in.Version, d.in.Reseeds
	return true
}

func (d *declarer) notEmpty() {
	if !absent(d.in.Frontend) {
		return
	}
	keys := []string{`"frontend"`}
	for _, list := range d.in.Handlers {
		if len(list.items) > 0 {
			return
		}
		keys = append(keys, `"`+list.key+`"`)
	}
	last := len(keys) - 1
	d.report(ruleEmpty, d.source, "declare at least one of %s and %s", strings.Join(keys[:last], ", "), keys[last])
}

func (d *declarer) permissions() {
	at, asked := d.at("permissions"), &d.out.Permissions
	if d.bundle.source != nil && string(d.in.Permissions) == `"granted"` {
		d.out.TakesGrant = true
		return
	}
	d.decode(d.in.Permissions, asked, rulePermissions, at)
	whole := asked.Validate()
	if whole == nil {
		return
	}
	named := false
	check := func(part hostfuncs.Permissions, at place) {
		if err := part.Validate(); err != nil {
			named = true
			d.report(rulePermissions, at, "%v", err)
		}
	}
	for i := range asked.HTTP {
		check(hostfuncs.Permissions{HTTP: asked.HTTP[i : i+1]}, at.at("http").item(i))
	}
	for i := range asked.Secrets {
		check(hostfuncs.Permissions{Secrets: asked.Secrets[i : i+1]}, at.at("secrets").item(i))
	}
	for i := range asked.Hooks {
		check(hostfuncs.Permissions{Hooks: asked.Hooks[i : i+1]}, at.at("hooks").item(i))
	}
	check(hostfuncs.Permissions{UserSecrets: asked.UserSecrets}, at.at("user_secrets"))
	check(hostfuncs.Permissions{Files: asked.Files}, at.at("files"))
	check(hostfuncs.Permissions{Threads: asked.Threads}, at.at("threads"))
	if !named {
		d.report(rulePermissions, at, "%v", whole)
	}
}

// at is the place of a key in the declaration.
func (d *declarer) at(key string) place { return d.source.at(key) }

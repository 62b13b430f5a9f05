package bundle

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/deerflow-wasm/deerflow/internal/rule"
)

// Transport is how browser code reaches the page.
type Transport string

const (
	// Inline is one self-contained module, given in the declaration.
	Inline Transport = "inline-v1"
	// Assets is the files that a manifest lists.
	Assets Transport = "assets-v1"
)

const maxCodeBytes = 512 << 10

var moduleName = spelt(`[a-z][a-z0-9.-]{0,95}`)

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
	// Files are the assets, by their paths in the manifest.
	Files map[string]Asset
}

// Asset is one file that the browser may load.
type Asset struct {
	// MediaType is its MIME type, with no parameters.
	MediaType string
	Data      []byte
}

func (d *declarer) frontend() {
	var in struct {
		Module       string   `json:"module"`
		Code         *string  `json:"code"`
		Manifest     string   `json:"manifest"`
		PublicFields []string `json:"public_fields"`
	}
	at := d.at("frontend")
	if absent(d.in.Frontend) || !d.decode(d.in.Frontend, &in, rule.Transport, at) {
		return
	}
	f := &Frontend{Module: in.Module, PublicFields: in.PublicFields}
	d.out.Frontend = f
	switch name := cmp.Or(in.Manifest, manifestFile); {
	case in.Code == nil && !validAssetPath(name):
		d.report(rule.AssetFile, at.at("manifest"), "%.120q: %s", name, assetPathRule)
	case in.Code == nil:
		d.assets(f, name)
	case in.Manifest != "":
		d.report(rule.Transport, at, `it has both "code" and "manifest"; keep one`)
	case *in.Code == "":
		d.report(rule.Code, at.at("code"), "give the text of an ES module")
	case len(*in.Code) > maxCodeBytes:
		d.report(rule.Code, at.at("code"), "it has %d bytes; ship it as files listed in ui_manifest.json", len(*in.Code))
	default:
		f.Transport, f.Code = Inline, []byte(*in.Code)
		f.Revision = fmt.Sprintf("%x", sha256.Sum256(f.Code))
	}
}

func (d *declarer) module() {
	if d.out.Frontend != nil {
		d.spell(moduleName, d.out.Frontend.Module, rule.ModuleName, d.at("frontend.module"))
	}
}

func (d *declarer) publicFields() {
	if d.out.Frontend == nil {
		return
	}
	listed := map[string]bool{}
	for i, key := range d.out.Frontend.PublicFields {
		switch at := d.at("frontend.public_fields").item(i); {
		case key == enabledKey:
			d.report(rule.PublicFields, at, `"enabled" is always public; remove it from the list`)
		case !d.out.hasField(key):
			d.report(rule.PublicFields, at, `no field has the key %.80q; declare it under "fields", or remove it`, key)
		case listed[key]:
			d.report(rule.PublicFields, at, "%q is listed twice; keep one", key)
		default:
			listed[key] = true
		}
	}
}

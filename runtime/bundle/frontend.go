package bundle

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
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

func (d *declarer) frontend() error {
	if absent(d.in.Frontend) {
		return nil
	}
	var in struct {
		Module       string   `json:"module"`
		Code         *string  `json:"code"`
		Manifest     string   `json:"manifest"`
		PublicFields []string `json:"public_fields"`
	}
	if err := d.decode(d.in.Frontend, &in, msgTransport, "frontend"); err != nil {
		return err
	}
	f := &Frontend{Module: in.Module, PublicFields: in.PublicFields}
	d.out.Frontend = f
	switch {
	case in.Code == nil:
		name := cmp.Or(in.Manifest, manifestFile)
		if !validAssetPath(name) {
			return problem(msgAssetFile, d.at("frontend.manifest"), "%.120q: %s", name, assetPathRule)
		}
		return d.bundle.readAssets(f, name)
	case in.Manifest != "":
		return problem(msgTransport, d.at("frontend"), `it has both "code" and "manifest"; keep one`)
	case *in.Code == "":
		return problem(msgCode, d.at("frontend.code"), "give the text of an ES module")
	case len(*in.Code) > maxCodeBytes:
		return problem(msgCode, d.at("frontend.code"), "it has %d bytes; ship it as files listed in ui_manifest.json", len(*in.Code))
	}
	f.Transport, f.Code = Inline, []byte(*in.Code)
	f.Revision = fmt.Sprintf("%x", sha256.Sum256(f.Code))
	return nil
}

func (d *declarer) module() error {
	if d.out.Frontend == nil {
		return nil
	}
	return moduleName.check(d.out.Frontend.Module, msgModule, d.at("frontend.module"))
}

func (d *declarer) publicFields() error {
	if d.out.Frontend == nil {
		return nil
	}
	keys := d.out.Frontend.PublicFields
	for i, key := range keys {
		place := d.at(fmt.Sprintf("frontend.public_fields[%d]", i))
		switch {
		case key == enabledKey:
			return problem(msgPublicFields, place, `"enabled" is always public; remove it from the list`)
		case !d.out.hasField(key):
			return problem(msgPublicFields, place, `no field has the key %.80q; declare it under "fields", or remove it`, key)
		case slices.Contains(keys[:i], key):
			return problem(msgPublicFields, place, "%q is listed twice; keep one", key)
		}
	}
	return nil
}

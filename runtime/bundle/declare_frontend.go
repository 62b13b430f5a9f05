package bundle

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
)

const maxCodeBytes = 512 << 10

var moduleName = spelt(`[a-z][a-z0-9.-]{0,95}`)

func (d *declarer) frontend() {
	var in struct {
		Module       string   `json:"module"`
		Code         *string  `json:"code"`
		Manifest     string   `json:"manifest"`
		Root         string   `json:"root"`
		PublicFields []string `json:"public_fields"`
	}
	at := d.at("frontend")
	if absent(d.in.Frontend) || !d.decode(d.in.Frontend, &in, ruleTransport, at) {
		return
	}
	f := &Frontend{Module: in.Module, PublicFields: in.PublicFields, Root: in.Root}
	d.out.Frontend = f
	switch name := cmp.Or(in.Manifest, manifestFile); {
	case in.Root != "" && (d.bundle.source == nil || !fs.ValidPath(in.Root)):
		d.report(ruleTransport, at.at("root"), "it must be a folder inside a bundle's %s", SourceFile)
	case in.Code == nil && !validAssetPath(name):
		d.report(ruleAssetFile, at.at("manifest"), "%.120q: %s", name, assetPathRule)
	case in.Code == nil:
		d.assets(f, name)
	case in.Manifest != "":
		d.report(ruleTransport, at, `it has both "code" and "manifest"; keep one`)
	case *in.Code == "":
		d.report(ruleCode, at.at("code"), "give the text of an ES module")
	case len(*in.Code) > maxCodeBytes:
		d.report(ruleCode, at.at("code"), "it has %d bytes; ship it as files listed in ui_manifest.json", len(*in.Code))
	default:
		f.Transport, f.Code = Inline, []byte(*in.Code)
		f.Revision = fmt.Sprintf("%x", sha256.Sum256(f.Code))
	}
}

func (d *declarer) module() {
	if d.out.Frontend != nil {
		d.spell(moduleName, d.out.Frontend.Module, ruleModuleName, d.at("frontend.module"))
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
			d.report(rulePublicFields, at, `"enabled" is always public; remove it from the list`)
		case !d.out.hasField(key):
			d.report(rulePublicFields, at, `no field has the key %.80q; declare it under "fields", or remove it`, key)
		case listed[key]:
			d.report(rulePublicFields, at, "%q is listed twice; keep one", key)
		default:
			listed[key] = true
		}
	}
}

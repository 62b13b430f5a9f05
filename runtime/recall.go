package runtime

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// errNotRecalled means that a bundle which was opened without its module needs it after all.
var errNotRecalled = errors.New("the cache does not have the module's declaration")

// unpacked is what unpacking a zip and verifying its signature gave, which its digest decides.
// Those are most of the time of a load, so the cache keeps it.
type unpacked struct {
	// Files has the module's name, and none of its bytes.
	Files  bundle.Files
	Module [sha256.Size]byte
	Signer ed25519.PublicKey
}

// pinnedAs has the file's name too, from which a bare module takes its own.
func (s Source) pinnedAs() string { return s.Digest + " " + filepath.Base(s.Path) }

// rememberUnpacked is for a source that is pinned to a digest, and that has loaded.
func (r *Registry) rememberUnpacked(source Source, o opened) {
	if source.Digest == "" || o.files == nil || o.Wasm() == nil {
		return
	}
	files := maps.Clone(o.files)
	files[o.WasmName()] = []byte{0}
	r.engine.Remember(source.pinnedAs(), unpacked{files, sha256.Sum256(o.Wasm()), o.signer})
}

// recallUnpacked opens a source without its module, if its zip is still one that has been unpacked.
func (r *Registry) recallUnpacked(source Source) (o opened, known bool) {
	var u unpacked
	if source.Digest == "" || source.Module != nil || !r.engine.Recall(source.pinnedAs(), &u) {
		return o, false
	}
	if _, err := source.readPinned(); err != nil {
		return o, false
	}
	b, err := u.Files.Open()
	return opened{Bundle: b, signer: u.Signer, module: &u.Module}, err == nil
}

// stored gives the source's module in the cache, if it has one there that may be released.
func (r *Registry) stored(source Source, e *Examination) *sandbox.Stored {
	switch {
	case source.verified.Bundle == nil || source.Script != nil || source.Library != nil || e.Bundle.Source() != nil:
		return nil
	case source.verified.module != nil:
		return r.engine.Stored(*source.verified.module, source.Path)
	}
	return r.engine.Stored(sha256.Sum256(e.Bundle.Wasm()), source.Path)
}

// recall checks the declaration that the module gave at an earlier load, and reports whether that
// passed, so that no code need run. A problem is left for a real start-up to explain.
func (p *Plugin) recall(stored *sandbox.Stored, source Source, e *Examination) bool {
	if stored == nil {
		return false
	}
	declared, known := stored.Recall(p.code.config)
	if !known {
		stored.Close()
		return false
	}
	contribution, problems := e.Bundle.Check(declared.Installed, source.Config, func(export string) error {
		if !slices.Contains(declared.Callable, export) {
			return errors.ErrUnsupported
		}
		return nil
	})
	if len(problems) > 0 {
		stored.Close()
		return false
	}
	e.Contribution, e.Unresettable = contribution, declared.Unresettable
	p.code.stored, p.code.reseeds, p.code.startsWith = stored, contribution.Reseeds, declared.StartsWith
	return true
}

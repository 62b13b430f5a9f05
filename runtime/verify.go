package runtime

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Signer is the key that signed the plugin's files, or nil.
func (p *Plugin) Signer() ed25519.PublicKey { return p.signer }

// loadVerified loads a source and holds it to its pins and trusted keys. None of a
// bundle's code is compiled until its digest and signature have passed.
func (r *Registry) loadVerified(ctx context.Context, source Source) (*Plugin, error) {
	if lean, known := r.recallUnpacked(source); known {
		if p, err := r.loadOpened(ctx, source, lean); !errors.Is(err, errNotRecalled) {
			return p, err
		}
	}
	whole, err := source.read()
	if err != nil {
		return nil, err
	}
	p, err := r.loadOpened(ctx, source, whole)
	if err == nil {
		r.rememberUnpacked(source, whole)
	}
	return p, err
}

// opened is a bundle whose digest and signature have been checked.
type opened struct {
	*bundle.Bundle
	signer ed25519.PublicKey
	files  bundle.Files // nil unless all of them were read
	// module, if set, is the digest of the module, which the bundle then lacks.
	module *[sha256.Size]byte
}

func (r *Registry) loadOpened(ctx context.Context, source Source, o opened) (*Plugin, error) {
	if err := source.trust(o.signer); err != nil {
		return nil, err
	}
	source.verified = o
	p, err := r.load(ctx, source, &Examination{})
	if err != nil {
		return nil, err
	}
	p.signer = o.signer
	if claimed := p.contribution.Namespace; source.Namespace != "" && claimed != source.Namespace {
		err = fmt.Errorf("it claims the namespace %s, and is pinned to %s", claimed, source.Namespace)
	} else if source.Validate != nil {
		err = source.Validate(ctx, p)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// read opens the bundle. Whatever is checked is read once, into memory, and the
// bundle is made of those bytes, so no file can change between the check and the load.
func (s Source) read() (o opened, err error) {
	switch {
	case s.Script != nil:
		return opened{Bundle: bundle.OfModule([]byte(s.Script.Source))}, nil
	case s.Module != nil:
		return opened{Bundle: bundle.OfModule(s.Module)}, s.checkDigest(s.Module)
	case s.Digest != "":
		var packed []byte
		if packed, err = s.readPinned(); err == nil {
			o.files, err = bundle.ParseFiles(s.Path, packed)
		}
	default:
		if b, err := bundle.Open(s.Path); err != nil || !b.Signed() {
			return opened{Bundle: b}, err
		}
		o.files, err = bundle.ReadFiles(s.Path)
	}
	if err == nil {
		o.signer, err = o.files.Verify()
	}
	if err == nil {
		o.Bundle, err = o.files.Open()
	}
	return o, err
}

func (s Source) readPinned() ([]byte, error) {
	packed, err := bundle.ReadPacked(s.Path)
	if err != nil {
		return nil, err
	}
	return packed, s.checkDigest(packed)
}

func (s Source) checkDigest(packed []byte) error {
	if s.Digest == "" {
		return nil
	}
	if found := bundle.Digest(packed); found != s.Digest {
		return fmt.Errorf("the file has changed: its digest is %s, and is pinned to %s; install it again", found, s.Digest)
	}
	return nil
}

func (s Source) trust(signer ed25519.PublicKey) error {
	switch {
	case len(s.TrustedKeys) == 0 || slices.ContainsFunc(s.TrustedKeys, func(key ed25519.PublicKey) bool { return signer != nil && key.Equal(signer) }):
		return nil
	case signer == nil:
		return errors.New("it is not signed, and trusted_keys requires a signature; `deerflow plugin sign` adds one")
	}
	return fmt.Errorf("it is signed with %s, which is not among trusted_keys", bundle.FormatKey(signer))
}

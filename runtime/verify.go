package runtime

import (
	"context"
	"crypto/ed25519"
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
	b, signer, err := source.read()
	if err != nil {
		return nil, err
	}
	if err := source.trust(signer); err != nil {
		return nil, err
	}
	source.verified = b
	p, err := r.load(ctx, source, &Examination{})
	if err != nil {
		return nil, err
	}
	p.signer = signer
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
func (s Source) read() (_ *bundle.Bundle, signer ed25519.PublicKey, err error) {
	var files bundle.Files
	switch {
	case s.Script != nil:
		return bundle.OfModule([]byte(s.Script.Source)), nil, nil
	case s.Module != nil:
		return bundle.OfModule(s.Module), nil, s.checkDigest(s.Module)
	case s.Digest != "":
		files, err = s.readPinned()
	default:
		if b, err := bundle.Open(s.Path); err != nil || !b.Signed() {
			return b, nil, err
		}
		files, err = bundle.ReadFiles(s.Path)
	}
	if err != nil {
		return nil, nil, err
	}
	signer, err = files.Verify()
	if err != nil {
		return nil, nil, err
	}
	b, err := files.Open()
	return b, signer, err
}

func (s Source) readPinned() (bundle.Files, error) {
	packed, err := bundle.ReadPacked(s.Path)
	if err != nil {
		return nil, err
	}
	if err := s.checkDigest(packed); err != nil {
		return nil, err
	}
	return bundle.ParseFiles(s.Path, packed)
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

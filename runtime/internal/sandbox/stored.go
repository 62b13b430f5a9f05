package sandbox

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/runtime/internal/modcache"
)

// Stored is a compiled module in the engine's cache. It holds no memory, and can be started at any
// time, whatever has become of its bundle and of the cache.
type Stored struct {
	engine *Engine
	digest [sha256.Size]byte
	entry  modcache.Entry
	held   modcache.Held
}

// Stored gives nil if the cache does not have the module with a SHA-256. If path is not empty, trimming the cache spares
// the module for as long as it is that bundle's. The caller must close the result.
func (e *Engine) Stored(digest [sha256.Size]byte, path string) *Stored {
	s := &Stored{engine: e, digest: digest}
	var err error
	s.entry, _ = e.cache.Entry(s.digest) // Start warns of a cache that does not work.
	if s.held, err = s.entry.Hold(); err != nil {
		return nil
	}
	if path != "" {
		e.warnOfCache(s.entry.Pin(path))
	}
	return s
}

// Start is Engine.Start for this module.
func (s *Stored) Start(ctx context.Context, config Config) (*Guest, error) {
	return s.engine.start(ctx, source{digest: s.digest, held: &s.held}, config)
}

// Close does not end the guests that have been started.
func (s *Stored) Close() { s.held.Close() }

// Declaration is what a start-up showed of a module.
type Declaration struct {
	// Installed is the output of install, if the module has one.
	Installed []byte
	// Callable are all the exports that Guest.CheckHandler accepts.
	Callable []string
	// StartsWith and Unresettable are the guest's.
	StartsWith   int64
	Unresettable string
}

// Callable gives the exports that CheckHandler accepts.
func (g *Guest) Callable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.exports)), func(export string) bool { return g.CheckHandler(export) != nil })
}

// Remember keeps the outcome of a start-up under config. Installed may repeat a secret
// from the config, so it is encrypted with a key that only the same config gives.
func (s *Stored) Remember(config Config, d Declaration) {
	name, secret := s.noteOf(config)
	if d.Installed != nil {
		d.Installed = secret.Seal(nil, nil, d.Installed, nil)
	}
	s.engine.warnOfCache(s.entry.WriteNote(name, d))
}

// Recall gives what Remember kept for the same config, in this process or an earlier one.
func (s *Stored) Recall(config Config) (d Declaration, known bool) {
	name, secret := s.noteOf(config)
	err := s.entry.ReadNote(name, &d)
	if err == nil && d.Installed != nil {
		d.Installed, err = secret.Open(nil, nil, d.Installed, nil)
	}
	return d, err == nil
}

// Forget undoes Remember.
func (s *Stored) Forget(config Config) {
	name, _ := s.noteOf(config)
	s.entry.RemoveNote(name)
}

// noteOf gives a name and a cipher that stand for all that a start-up is given.
func (s *Stored) noteOf(c Config) (name string, secret cipher.AEAD) {
	sum := sha512.Sum512(fmt.Appendf(nil, "%q %q %q %d %d %v", c.Install, c.Values, c.Mounts, c.Memory, c.Timeout, s.engine.options.Functions))
	block, _ := aes.NewCipher(sum[32:]) // Neither fails with a key of this size.
	secret, _ = cipher.NewGCMWithRandomNonce(block)
	return fmt.Sprintf("declared-%x", sum[:32]), secret
}

// noteFile is that of an entry which holds only a note.
const noteFile = "note"

// Remember keeps a value in the cache, if there is one, until that is trimmed.
func (e *Engine) Remember(key string, value any) {
	if entry, _ := e.cache.Entry(sha256.Sum256([]byte(key))); entry.Dir != "" {
		e.warnOfCache(entry.WriteNote(noteFile, value))
	}
}

// Recall reads what Remember kept, and reports whether it could.
func (e *Engine) Recall(key string, value any) bool {
	entry, _ := e.cache.Entry(sha256.Sum256([]byte(key)))
	return entry.ReadNote(noteFile, value) == nil
}

package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/deerflow-wasm/deerflow/runtime/internal/linear"
	"github.com/deerflow-wasm/deerflow/runtime/internal/modcache"
)

// savedEntry gives the cache's entry for the guest's snapshot, or the zero one if it is not to be kept.
func (g *Guest) savedEntry() modcache.Entry {
	if g.config.SaveAs == "" {
		return modcache.Entry{}
	}
	entry, err := g.engine.cache.Entry(sha256.Sum256(fmt.Appendf(nil, "%x %q %q", g.module.digest, g.config.SaveAs, g.config.Install)))
	g.engine.warnOfCache(err)
	return entry
}

// restore takes the snapshot from the cache in place of start-up, and reports whether it could.
func (g *Guest) restore() bool {
	state, file, err := g.savedEntry().ReadState()
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			g.engine.warnOfCache(err)
		}
		return false
	}
	snapshot, err := linear.Load(file, state.MemorySize)
	if err != nil {
		g.engine.warnOfCache(err)
		return false
	}
	g.snapshot, g.globals, g.installed, g.restored = snapshot, state.Globals, state.Installed, true
	return true
}

// save puts the state after start-up in the cache, and reports whether the guest now starts from that.
func (g *Guest) save(memory []byte) bool {
	entry := g.savedEntry()
	if entry.Dir == "" {
		return false
	}
	err := entry.WriteState(modcache.State{MemorySize: len(memory), Globals: g.globals, Installed: g.installed}, memory)
	g.engine.warnOfCache(errors.Join(err, g.engine.cache.Prune()))
	return err == nil && g.restore()
}

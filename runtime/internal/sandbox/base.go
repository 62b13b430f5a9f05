package sandbox

import "github.com/deerflow-wasm/deerflow/runtime/internal/linear"

// Retain makes the guest last until Close has been called once more.
func (g *Guest) Retain() { g.retained.Add(1) }

// borrowed is the snapshot of a base, which only the base may close.
type borrowed struct{ linear.Snapshot }

func (borrowed) Close() {}

// origin gives the state in which start-up begins: that of Config.Base, or else the module's own.
// The caller must close the snapshot.
func (g *Guest) origin() (snapshot linear.Snapshot, globals []uint64, err error) {
	if base := g.config.Base; base != nil {
		return borrowed{base.snapshot}, base.globals, nil
	}
	snapshot, err = g.engine.options.Snapshot(g.module.image.bytes())
	return snapshot, nil, err
}

// take makes the snapshot that calls start from. It shares with a base what start-up left unchanged.
func (g *Guest) take(memory []byte) (linear.Snapshot, error) {
	if base := g.config.Base; base != nil {
		if snapshot, err := linear.TakeOver(base.snapshot, memory); snapshot != nil || err != nil {
			return snapshot, err
		}
	}
	return g.engine.options.Snapshot(memory)
}

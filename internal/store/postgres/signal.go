package postgres

import "github.com/deerflow-wasm/deerflow/internal/store/kv"

const signalChannel = "deerflow_signal"

// Signal has every node signalled if the transaction commits, even if this one dies at that moment.
func (d *DB) Signal(within kv.Tx) { within.(*tx).pending.Queue("notify " + signalChannel) }

// OnSignal has wake called for each signal, and whenever one may have been missed. It must not wait.
func (d *DB) OnSignal(wake func()) { d.onSignal.Store(&wake) }

func (d *DB) signalled() {
	if wake := d.onSignal.Load(); wake != nil {
		(*wake)()
	}
}

package runtime

// Usage is what a plugin holds at one moment.
type Usage struct {
	// Running calls have a sandbox each, and Waiting ones none yet.
	Running, Waiting int
	// Idle sandboxes are pooled for later calls.
	Idle int
	// Memory is the bytes that its calls hold of Options.MemoryBudget.
	Memory int64
}

// Usage measures the plugin now.
func (p *Plugin) Usage() (u Usage) {
	u.Running, u.Waiting = p.slots.Load()
	if p.guest != nil {
		u.Idle, u.Memory = p.guest.Holds()
	}
	return u
}

package runtime

// Usage is what a plugin holds at one moment.
type Usage struct {
	// Running calls have a concurrency slot each, and Waiting ones are queued for one.
	Running, Waiting int
	// Idle sandboxes are pooled for later calls.
	Idle int
	// Memory is the bytes that its calls hold of Options.Budget.
	Memory int64
}

// Usage measures the plugin now.
func (p *Plugin) Usage() Usage {
	running, waiting := p.shares.slots.Load()
	_, unstarted := p.shares.started.Load()
	return Usage{Running: int(running), Waiting: waiting + unstarted, Idle: p.code.idleInstances(), Memory: p.shares.memory.Load()}
}

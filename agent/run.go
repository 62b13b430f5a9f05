package agent

// Run is one run of an agent on a thread, as tools and middleware see it.
type Run struct{}

package agent

// Root returns the run that a person's input began: r itself, unless r does the work of
// [Call.Delegate]. Only the root's human messages are a person's, and only its state is kept.
func (r *Run) Root() *Run {
	for r.input.parent != nil {
		r = r.input.parent
	}
	return r
}

// CanWait reports whether a person could answer a question of [Run.Suspend]: the thread is
// kept, and the run is not [Input.Unattended].
func (r *Run) CanWait() bool {
	root := r.Root()
	return root.agent.config.Threads != nil && !root.input.Unattended
}

// Package agent runs a model and its tools in a loop, and remembers each thread.
//
// An [Agent] is a [Model], some [Tool] values and a chain of [Middleware]. A run
// adds its [Input] to a thread's [State], and then alternates two steps until the
// model answers without calling a tool:
//
//	model   the model replies to the history
//	tools   the calls of that reply run, all at once
//
// After every step, [Threads] appends what changed to a [Checkpointer], so a step
// stores the same number of bytes however long the thread is, and a crash loses at
// most the step under way.
//
// Whatever a client, a tool or a middleware does to the history, a model is only
// ever sent one system text, and each tool call followed at once by one result.
//
// A State, and everything reached through it, is shared and must not be modified.
// Change it with an [Update].
package agent

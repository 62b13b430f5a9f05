package agent

// EventKind says which of an Event's fields are set.
type EventKind string

// The kinds of event. More may be added: ignore those you don't know.
const (
	// EventDelta is a piece of an AI message. Every AI message that a run adds arrives
	// as deltas first, even if no model streamed it. Deltas whose MessageID never
	// becomes a message come from an attempt that failed or was set aside.
	EventDelta EventKind = "delta"
	// EventMessage is a whole AI message, or a tool's result as soon as it is ready.
	EventMessage EventKind = "message"
	// EventCheckpoint follows each step, once it is stored.
	EventCheckpoint EventKind = "checkpoint"
	// EventCustom is a value passed to [Run.Emit].
	EventCustom EventKind = "custom"
)

// Event is something that happened in a run. It is safe to keep, and to read from any goroutine.
type Event struct {
	Kind EventKind
	// Node is the part of the run that the event comes from: "start" (the input and
	// the BeforeRun hooks), "model", "tools" or "end" (the AfterRun hooks).
	Node string

	Delta   Delta
	Message *Message
	// Checkpoint is the thread after a step, and Update is what that step changed.
	Checkpoint *Checkpoint
	Update     *Update
	// Custom can be encoded as JSON, by convention as an object with a "type".
	Custom any
}

// Package threadrows is how the agent and the store speak of a thread's current state, which
// is kept beside its log so that reading the thread need not replay it. The agent encodes
// the rows, each as JSON, and the store keeps them.
package threadrows

// Edit changes a thread's rows.
type Edit struct {
	// Head says what the other rows stand for. With none the thread has no current state.
	Head []byte
	// Messages take the place of all from position From on.
	From     int
	Messages [][]byte
	// Values are the other parts of the state that have changed, by name.
	Values map[string][]byte
	// AllValues says that any value which is not in Values is gone.
	AllValues bool
}

// Reader reads a thread's rows as they are at one moment. What it passes to each is
// valid only during that call.
type Reader interface {
	// Head returns nil if the thread has no current state.
	Head() ([]byte, error)
	// Messages reads those from position from up to, and not including, position to.
	Messages(from, to int, each func([]byte) error) error
	// Outlines is Messages with each long string left empty. size is that of the whole row.
	Outlines(from, to int, each func(outline []byte, size int) error) error
	// Values reads them all, in no useful order.
	Values(each func([]byte) error) error
}

package record

import (
	"encoding/json"
	"errors"
	"time"
)

// ErrTooManyRuns means that a user has as many runs under way as they may.
var ErrTooManyRuns = errors.New("too many runs are under way")

// Metadata is what a client attaches to a thread or a run.
type Metadata map[string]json.RawMessage

// ThreadStatus says what a thread's latest run is doing, or how it ended.
type ThreadStatus string

// The statuses of a thread.
const (
	ThreadIdle        ThreadStatus = "idle"
	ThreadBusy        ThreadStatus = "busy"
	ThreadInterrupted ThreadStatus = "interrupted" // waiting for a person's decision
	ThreadError       ThreadStatus = "error"
)

// Thread is the listing of a conversation, whose content is in its checkpoints.
// Its ID is unique only among its user's threads.
type Thread struct {
	UserID    string       `json:"user_id"`
	ID        string       `json:"id"`
	Status    ThreadStatus `json:"status"`
	Title     string       `json:"title,omitempty"` // copied from the state, so that listing reads no checkpoints
	Metadata  Metadata     `json:"metadata"`
	CreatedAt time.Time    `json:"created_at"`
	UpdatedAt time.Time    `json:"updated_at"`
	// AwaitsAnswer says that the last turn ended with a question for the person.
	AwaitsAnswer bool `json:"awaits_answer,omitempty"`
	// TemporaryFor is the run at whose end the thread is deleted, if there is one.
	TemporaryFor string `json:"temporary_for,omitempty"`
	// Depth is that of its latest run, for one that continues it.
	Depth int `json:"depth,omitempty"`
}

// NewThread returns the listing of a thread that has had no run.
func NewThread(userID, id string, now time.Time) Thread {
	return Thread{UserID: userID, ID: id, Status: ThreadIdle, Metadata: Metadata{}, CreatedAt: now.UTC(), UpdatedAt: now.UTC()}
}

// RunStatus says whether a run has ended, and how.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunSuccess     RunStatus = "success"
	RunError       RunStatus = "error"
	RunTimeout     RunStatus = "timeout"
	RunInterrupted RunStatus = "interrupted" // cancelled, or cut short when the server stopped
)

// Run is one turn of the agent on a thread.
type Run struct {
	UserID            string          `json:"user_id"`
	ThreadID          string          `json:"thread_id"`
	ID                string          `json:"id"` // sorts by creation
	AssistantID       string          `json:"assistant_id"`
	Status            RunStatus       `json:"status"`
	Failure           *Failure        `json:"failure,omitempty"`
	MultitaskStrategy string          `json:"multitask_strategy"`
	Metadata          Metadata        `json:"metadata"`
	Options           json.RawMessage `json:"options,omitempty"`
	CreatedAt         time.Time       `json:"created_at"`
	UpdatedAt         time.Time       `json:"updated_at"`
	// Depth counts the runs that plugins started in the chain that led to this one, itself included.
	Depth int `json:"depth,omitempty"`
}

// Failure is why a run failed, in words that its user may see.
type Failure struct {
	Name    string `json:"name"`
	Message string `json:"message"`
}

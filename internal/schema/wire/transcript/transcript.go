// Package transcript records what a command line printed and how it ended, and
// words that for a model. Every provider uses it, the wasm one inside its guest.
package transcript

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	// MaxBytes is how much a command line may print before it is stopped.
	MaxBytes = 16 << 20
	// MaxProcesses is how many processes it may have at once.
	MaxProcesses = 256
)

// Reasons for stopping a command line.
var (
	ErrOutput    = fmt.Errorf("stopped at the limit of %d MiB of output; write it to a file, or filter it", MaxBytes>>20)
	ErrProcesses = fmt.Errorf("stopped at the limit of %d processes", MaxProcesses)
)

// ErrNoNetwork is the answer to any request from a shell with no grant.
var ErrNoNetwork = errors.New("this sandbox has no network; " + GrantHint)

// GrantHint follows the reason that a request was denied.
const GrantHint = "the operator can grant hosts and secrets with sandbox.grant in config.yaml"

// ErrTime is the reason for stopping at a deadline.
func ErrTime(limit time.Duration) error {
	return fmt.Errorf("stopped at the time limit of %g seconds", limit.Seconds())
}

// Transcript takes standard output and standard error, and keeps all of them up to
// MaxBytes. It is safe for concurrent use.
type Transcript struct {
	// Stop is called with ErrOutput.
	Stop func(error)
	// Mask, if set, is applied to the text.
	Mask func(string) string

	mu     sync.Mutex
	output strings.Builder
}

func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := min(len(p), MaxBytes-t.output.Len())
	t.output.Grow(n) // which doubles, where Write alone would leave four times the output as garbage
	t.output.Write(p[:n])
	if n < len(p) {
		t.Stop(ErrOutput)
		return n, errors.New("too much output")
	}
	return len(p), nil
}

// Text is the tool's answer: the output, then why it was stopped or its status, if that isn't 0.
func (t *Transcript) Text(status int, stopped error) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var ending string
	if stopped != nil {
		ending = "Error: " + stopped.Error()
	} else if status != 0 {
		ending = fmt.Sprint("Exit Code: ", status)
	}
	text := strings.ToValidUTF8(t.output.String(), "\uFFFD")
	if t.Mask != nil {
		text = t.Mask(text)
	}
	switch {
	case text == "" && ending == "":
		return "(no output)"
	case text == "" || ending == "":
		return text + ending
	}
	return text + "\n" + ending
}

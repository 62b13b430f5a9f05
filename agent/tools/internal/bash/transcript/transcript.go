// Package transcript records what a command line printed and how it ended, and
// words that for a model. Every provider uses it, the wasm one inside its guest.
package transcript

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/excerpt"
)

const (
	// MaxChars is the most that a model is shown.
	MaxChars = 20_000
	// MaxBytes is how much a command line may print before it is stopped.
	MaxBytes = 16 << 20
	// MaxProcesses is how many processes it may have at once.
	MaxProcesses = 256

	kept = MaxChars * utf8.UTFMax // bytes, at each end
)

// Reasons for stopping a command line.
var (
	ErrOutput    = fmt.Errorf("stopped at the limit of %d MiB of output; write it to a file, or filter it", MaxBytes>>20)
	ErrProcesses = fmt.Errorf("stopped at the limit of %d processes", MaxProcesses)
)

// ErrTime is the reason for stopping at a deadline.
func ErrTime(limit time.Duration) error {
	return fmt.Errorf("stopped at the time limit of %g seconds", limit.Seconds())
}

// Transcript takes standard output and standard error, and keeps their start and
// their end. It is safe for concurrent use.
type Transcript struct {
	// Stop is called with ErrOutput.
	Stop func(error)
	// Mask, if set, is applied to the text before it is shortened.
	Mask func(string) string

	mu         sync.Mutex
	head, tail []byte
	total      int
}

func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total += len(p); t.total > MaxBytes {
		t.Stop(ErrOutput)
		return 0, errors.New("too much output")
	}
	n := min(len(p), kept-len(t.head))
	t.head = append(t.head, p[:n]...)
	if t.tail = append(t.tail, p[n:]...); len(t.tail) > 2*kept {
		t.tail = append(t.tail[:0], t.tail[len(t.tail)-kept:]...)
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
	// A gap between head and tail is always within the cut below.
	text := strings.ToValidUTF8(string(t.head)+string(t.tail), "\uFFFD")
	if t.Mask != nil {
		text = t.Mask(text)
	}
	if room := MaxChars - len(ending) - 1; utf8.RuneCountInString(text) > room {
		cut := fmt.Sprintf("\n[… the middle is cut: the output has %d bytes …]\n", t.total)
		half := (room - len(cut)) / 2
		text = excerpt.Head(text, half) + cut + excerpt.Tail(text, half)
	}
	switch {
	case text == "" && ending == "":
		return "(no output)"
	case text == "" || ending == "":
		return text + ending
	}
	return text + "\n" + ending
}

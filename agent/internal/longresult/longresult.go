// Package longresult saves a tool's long result in the thread's workspace, and makes the
// preview that the model gets in its place. Nothing else cuts a result before it is saved.
package longresult

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	// MaxChars is the length of the longest result that a model usually gets whole.
	MaxChars     = 12_000
	previewChars = 3000
	// maxSavedBytes bounds what one result can put on the disk.
	maxSavedBytes = 64 << 20
)

// Saver says where results are saved. With no Dir they are not, and the preview says so.
type Saver threadfiles.Store

// postponed holds a *cut for each of a run's calls that is inside [Saver.Last], by the call's ID.
type postponed struct{ sync.Map }

// cut is how a call's result is to be shortened.
type cut struct{ apply func(text string) string }

// Last makes a call, and shortens its result only then, so that what is saved has passed all the middleware
// in between, which may redact it. If the tool asked for a preview of its own, that is used in place of Ends.
func (s Saver) Last(ctx context.Context, call agent.Call, next agent.ToolFunc, limit int) (agent.Result, error) {
	calls := agent.Local[postponed](call.Run)
	how := &cut{func(text string) string { return s.Ends(ctx, call, text, limit) }}
	calls.Store(call.ID, how)
	result, err := next(ctx, call)
	calls.Delete(call.ID)
	result.Text = how.apply(result.Text)
	return result, err
}

// postpone reports whether the call is inside Last, which will then use apply.
func postpone(call agent.Call, apply func(text string) string) bool {
	how, ok := agent.Local[postponed](call.Run).Load(call.ID)
	if ok {
		how.(*cut).apply = apply
	}
	return ok
}

func fits(text string, limit int) bool { return len(excerpt.Head(text, limit)) == len(text) }

// Ends returns text if it has at most limit characters, and otherwise its start and its end.
func (s Saver) Ends(ctx context.Context, call agent.Call, text string, limit int) string {
	if postpone(call, func(text string) string { return s.Ends(ctx, call, text, limit) }) || fits(text, limit) {
		return text
	}
	where, _ := s.save(ctx, call, text)
	return fmt.Sprintf("%s\n\n[Truncated: the result has %d characters, and only its start and end are shown. %s]",
		excerpt.Ends(text, previewChars), utf8.RuneCountInString(text), where)
}

// Start returns text if it has at most limit characters, and otherwise that many from its start.
// It is for prose, which is read from there on.
func (s Saver) Start(ctx context.Context, call agent.Call, text string, limit int) string {
	if postpone(call, func(text string) string { return s.Start(ctx, call, text, limit) }) || fits(text, limit) {
		return text
	}
	shown := excerpt.Head(text, limit)
	where, saved := s.save(ctx, call, text)
	if saved {
		lastLine := shown[strings.LastIndexByte(shown, '\n')+1:]
		where = fmt.Sprintf("Use grep, or go on with read_file at start_line=%d, start_char=%d. %s",
			strings.Count(shown, "\n")+1, utf8.RuneCountInString(lastLine)+1, where)
	}
	return fmt.Sprintf("%s\n\n[Truncated: only the first %d of %d characters are shown. %s]", shown, limit, utf8.RuneCountInString(text), where)
}

// save returns a sentence on how much of text was saved and where, or on why none was.
func (s Saver) save(ctx context.Context, call agent.Call, text string) (sentence string, saved bool) {
	if s.Dir == "" {
		return "The rest is not kept.", false
	}
	path, err := s.Write(ctx, call, ".txt", []byte(text[:min(len(text), maxSavedBytes)]))
	switch {
	case err != nil:
		call.Run.Logger().Warn("a long tool result was not saved", "tool", call.Name, logs.Error(call.Run.Logger(), err))
		return fmt.Sprintf("The rest could not be saved: %v.", err), false
	case len(text) > maxSavedBytes:
		return fmt.Sprintf("Only the first %d MiB are saved, in %s", maxSavedBytes>>20, path), true
	}
	return "All of it is saved in " + path, true
}

// Write puts data in a new file that is named after the tool, and returns its path. It needs a DataDir.
func (s Saver) Write(ctx context.Context, call agent.Call, extension string, data []byte) (path string, err error) {
	path = fmt.Sprintf("%s/.tool-results/%s-%.10s%s", threadfiles.Workspace, call.Name, rand.Text(), extension)
	thread := call.Run.Thread()
	return path, threadfiles.Store(s).Of(thread.UserID, thread.ThreadID).WriteFile(ctx, path, data)
}

// Package diskroom lets whatever writes a user's files ask for the room first. The account
// is the store's; a run or an upload carries its claim on it in its context.
package diskroom

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// PerEntry is what a file or a folder counts for, beside its contents, so that empty ones are not free.
const PerEntry = 256

// ErrNone is what every Refusal is.
var ErrNone = errors.New("no room")

// Refusal means that a write would take a user past their share of the disk. Its text is for that user.
type Refusal struct {
	// Used is what they have without it.
	Used int64
	// Limit is 0 if it is the volume that is short of room.
	Limit int64
}

func (r *Refusal) Error() string {
	const how = "delete uploads or conversations to make room"
	used := humanize.IBytes(uint64(max(0, r.Used)))
	if r.Limit == 0 {
		return fmt.Sprintf("the server's disk has no room for this, and your conversations, files and plugin data take %s of it; %s", used, how)
	}
	return fmt.Sprintf("there is no room for this: your conversations, files and plugin data take %s of the %s allowed; %s",
		used, humanize.IBytes(uint64(r.Limit)), how)
}

// Is reports that it is ErrNone.
func (r *Refusal) Is(target error) bool { return target == ErrNone }

type takeKey struct{}

// With returns a context whose writes are counted, or refused, by take.
func With(ctx context.Context, take func(bytes int64) error) context.Context {
	return context.WithValue(ctx, takeKey{}, take)
}

// Take asks for room for bytes that are about to be written. A context that has no claim, as in
// a hand-made agent, has all there is.
func Take(ctx context.Context, bytes int64) error {
	if take, ok := ctx.Value(takeKey{}).(func(int64) error); ok && bytes > 0 {
		return take(bytes)
	}
	return nil
}

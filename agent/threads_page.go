package agent

import (
	"context"
	"encoding/json"

	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// Page is a stretch of the messages in a thread's latest state.
type Page struct {
	// Checkpoint is the latest, with only the page's messages in its State.
	Checkpoint
	// First is the position of the page's first message, from 0.
	First int
	// Usage is the sum over all of the thread's messages, with their subagents'.
	Usage Usage
}

func pageBounds(count, before, limit int) (from, to int) {
	if before >= 0 {
		count = min(count, before)
	}
	return max(0, count-max(0, limit)), count
}

// Page returns the last limit of the messages that come before a position, or of them all if before
// is negative. With deerflow's own Checkpointer it reads no other message.
func (t *Threads) Page(ctx context.Context, key ThreadKey, before, limit int) (page Page, err error) {
	found, err := viewCurrent(ctx, t.store, key, func(h *head, rows threadrows.Reader) error {
		from, to := pageBounds(h.Messages, before, limit)
		err := h.readPart(rows, from, to)
		page = Page{h.checkpoint(), from, h.Usage}
		return err
	})
	if found || err != nil {
		return page, err
	}
	last, err := t.Get(ctx, key, "")
	all := last.State.Messages
	from, to := pageBounds(len(all), before, limit)
	last.State.Messages = all[from:to:to]
	return Page{last, from, usageOf(all)}, err
}

// Messages is [Threads.Page] for a caller that needs only the messages, and the position of the first.
func (t *Threads) Messages(ctx context.Context, key ThreadKey, before, limit int) (messages []Message, first int, err error) {
	page, err := t.Page(ctx, key, before, limit)
	return page.State.Messages, page.First, err
}

// PageSize estimates the bytes of memory that [Threads.Page] takes, without reading any long text.
func (t *Threads) PageSize(ctx context.Context, key ThreadKey, before, limit int) (size int64, err error) {
	found, err := viewCurrent(ctx, t.store, key, func(h *head, rows threadrows.Reader) error {
		size = h.ValuesSize
		from, to := pageBounds(h.Messages, before, limit)
		return rows.Outlines(from, to, func(_ []byte, whole int) error {
			size += int64(whole)
			return nil
		})
	})
	if !found && err == nil {
		size, _, err = t.Size(ctx, key)
	}
	return size, err
}

// usageOf adds up the tokens of replies, and those that the results of subagents' tasks report.
func usageOf(messages []Message) (total Usage) {
	for i := range messages {
		m := &messages[i]
		var reported struct{ Usage Usage }
		if m.Role == RoleTool && m.Name == "task" && json.Unmarshal(m.Artifact, &reported) == nil {
			total = total.Add(reported.Usage)
		}
		total = total.Add(m.Usage)
	}
	return total
}

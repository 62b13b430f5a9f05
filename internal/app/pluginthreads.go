package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// pluginThreads implements hostfuncs.Threads. Every key starts with the caller's id, so no other user's is found.
type pluginThreads struct{ *App }

// readingBudget bounds the threads that plugins are reading at one moment, in bytes.
const readingBudget = 128 << 20

var (
	errNoThread = hostfuncs.Errorf(hostfuncs.ErrNotFound, "there is no such conversation")
	errNoRun    = hostfuncs.Errorf(hostfuncs.ErrNotFound, "there is no such run")
)

func listed(t record.Thread) hostfuncs.Thread {
	return hostfuncs.Thread{ID: t.ID, Title: t.Title, Status: string(t.Status), CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt}
}

func (p pluginThreads) List(ctx context.Context, c hostfuncs.Caller, limit, offset int) ([]hostfuncs.Thread, error) {
	all, err := p.Store.Threads(ctx, c.UserID)
	all = slices.DeleteFunc(all, func(t record.Thread) bool { return t.TemporaryFor != "" })
	slices.SortFunc(all, func(a, b record.Thread) int { return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID)) })
	all = all[min(offset, len(all)):]
	page := make([]hostfuncs.Thread, min(limit, len(all)))
	for i := range page {
		page[i] = listed(all[i])
	}
	return page, err
}

func (p pluginThreads) find(ctx context.Context, c hostfuncs.Caller, threadID string) (record.Thread, agent.ThreadKey, error) {
	t, err := p.Store.Thread(ctx, c.UserID, threadID)
	if errors.Is(err, record.ErrNotFound) {
		err = errNoThread
	}
	return t, agent.ThreadKey{UserID: c.UserID, ThreadID: threadID}, err
}

// Get leaves out the messages that the person does not see either, such as what was recalled from memory.
func (p pluginThreads) Get(ctx context.Context, c hostfuncs.Caller, threadID string, limit int, before string) (hostfuncs.Thread, error) {
	t, key, err := p.find(ctx, c, threadID)
	if err != nil {
		return hostfuncs.Thread{}, err
	}
	release, err := p.roomToRead(ctx, key)
	if err != nil {
		return hostfuncs.Thread{}, err
	}
	defer release()
	last, err := p.stored.Get(ctx, key, "")
	if err != nil {
		return hostfuncs.Thread{}, err
	}
	messages := slices.DeleteFunc(slices.Clone(last.State.Messages), func(m agent.Message) bool { return m.Hidden })
	if before != "" {
		at := slices.IndexFunc(messages, func(m agent.Message) bool { return m.ID == before })
		if at < 0 {
			return hostfuncs.Thread{}, hostfuncs.Errorf(hostfuncs.ErrNotFound, "the conversation has no message %.80q", before)
		}
		messages = messages[:at]
	}
	first := pageStart(messages, limit)
	thread := listed(t)
	thread.Messages, thread.More, thread.Outputs = hooks.Shown(messages[first:]), first > 0, last.State.Artifacts
	return thread, nil
}

// pageStart gives the index of the first message of the last page. A page has at least one, so that paging gets past a large one.
func pageStart(messages []agent.Message, limit int) int {
	size := 0
	for i, m := range slices.Backward(messages) {
		size += len(m.Text)
		for _, call := range m.ToolCalls {
			size += len(call.Args)
		}
		if count := len(messages) - i; count > limit || count > 1 && size > hostfuncs.MaxThreadBytes {
			return i + 1
		}
	}
	return 0
}

// roomToRead takes a thread's size from its user's share of a budget, since a state is read whole.
func (p pluginThreads) roomToRead(ctx context.Context, key agent.ThreadKey) (release func(), err error) {
	size, _, err := p.stored.Size(ctx, key)
	if err != nil {
		return nil, err
	}
	hold, err := p.background.reading.Acquire(ctx, key.UserID, min(max(size, 1), p.background.reading.Largest()))
	if err != nil {
		return nil, err
	}
	return hold.Release, nil
}

func (p pluginThreads) ReadFile(ctx context.Context, c hostfuncs.Caller, threadID, path string) ([]byte, error) {
	if _, _, err := p.find(ctx, c, threadID); err != nil {
		return nil, err
	}
	file, info, err := p.Files.Of(c.UserID, threadID).Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, threadfiles.ErrPath) {
		return nil, hostfuncs.Errorf(hostfuncs.ErrNotFound, "the conversation has no file %.200q", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > hostfuncs.MaxThreadBytes {
		return nil, hostfuncs.Errorf(hostfuncs.ErrLimit, "the file is over the limit of %d MiB", hostfuncs.MaxThreadBytes>>20)
	}
	return io.ReadAll(io.LimitReader(file, info.Size()))
}

func (p pluginThreads) Run(ctx context.Context, c hostfuncs.Caller, threadID, runID string) (hostfuncs.Run, error) {
	run, err := p.Store.Run(ctx, c.UserID, threadID, runID)
	if errors.Is(err, record.ErrNotFound) {
		err = errNoRun
	}
	return hostfuncs.Run{ThreadID: threadID, ID: runID, Status: string(run.Status)}, err
}

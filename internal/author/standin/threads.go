package standin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

type conversation struct {
	hostfuncs.Thread
	files map[string][]byte
}

// AddThread gives a user a conversation, with its files by their whole paths. A message with
// no ID gets its number, from 1, and times that are not set are now.
func (s *Server) AddThread(userID string, thread hostfuncs.Thread, files map[string][]byte) {
	s.with(userID, func(u *user) { s.addThread(u, thread, files) })
}

func (s *Server) addThread(u *user, thread hostfuncs.Thread, files map[string][]byte) {
	thread.Status, thread.UpdatedAt = cmp.Or(thread.Status, "idle"), cmp.Or(thread.UpdatedAt, s.now())
	thread.CreatedAt, thread.Messages = cmp.Or(thread.CreatedAt, thread.UpdatedAt), slices.Clone(thread.Messages)
	for i, m := range thread.Messages {
		thread.Messages[i].ID = cmp.Or(m.ID, strconv.Itoa(i+1))
	}
	if thread.Outputs == nil {
		thread.Outputs = slices.Sorted(maps.Keys(files))
	}
	u.threads = slices.DeleteFunc(u.threads, func(c *conversation) bool { return c.ID == thread.ID })
	u.threads = slices.Insert(u.threads, 0, &conversation{thread, files})
	slices.SortStableFunc(u.threads, func(a, b *conversation) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
}

// Run is a run that the plugin has started. No agent takes it: it adds its prompt to the conversation, and succeeds.
type Run struct {
	User      string `json:"user"`
	ThreadID  string `json:"thread_id"`
	ID        string `json:"run_id"`
	NewThread bool   `json:"new_thread"`
	Title     string `json:"title"`
	Prompt    string `json:"prompt"`
	Agent     string `json:"agent"`
}

// Runs lists them, in the order in which they started.
func (s *Server) Runs() []Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Run{}, s.runs...)
}

// threads implements hostfuncs.Threads. A conversation is replaced and never changed, so it is read with no lock.
type threads struct{ *Server }

func (t threads) find(userID, threadID string) (found *conversation, err error) {
	t.with(userID, func(u *user) {
		if i := slices.IndexFunc(u.threads, func(c *conversation) bool { return c.ID == threadID }); i >= 0 {
			found = u.threads[i]
		}
	})
	if found == nil {
		return &conversation{}, hostfuncs.Errorf(hostfuncs.ErrNotFound, "there is no such conversation")
	}
	return found, nil
}

func (t threads) List(_ context.Context, c hostfuncs.Caller, limit, offset int) (page []hostfuncs.Thread, _ error) {
	t.with(c.UserID, func(u *user) {
		rest := u.threads[min(offset, len(u.threads)):]
		for _, found := range rest[:min(limit, len(rest))] {
			head := found.Thread
			head.Messages, head.Outputs = nil, nil
			page = append(page, head)
		}
	})
	return page, nil
}

func (t threads) Get(_ context.Context, c hostfuncs.Caller, threadID string, limit int, before string) (hostfuncs.Thread, error) {
	found, err := t.find(c.UserID, threadID)
	thread, end := found.Thread, len(found.Messages)
	if before != "" {
		end = slices.IndexFunc(thread.Messages, func(m hostfuncs.Message) bool { return m.ID == before })
	}
	if err != nil || end < 0 {
		return thread, cmp.Or(err, hostfuncs.Errorf(hostfuncs.ErrNotFound, "the conversation has no message %.80q", before))
	}
	thread.Messages, thread.More = thread.Messages[max(end-limit, 0):end], end > limit
	return thread, nil
}

func (t threads) ReadFile(_ context.Context, c hostfuncs.Caller, threadID, path string) ([]byte, error) {
	found, err := t.find(c.UserID, threadID)
	content, exists := found.files[path]
	switch {
	case !exists:
		return nil, cmp.Or(err, hostfuncs.Errorf(hostfuncs.ErrNotFound, "the conversation has no file %.200q", path))
	case len(content) > hostfuncs.MaxThreadBytes:
		return nil, hostfuncs.Errorf(hostfuncs.ErrLimit, "the file is over the limit of %d MiB", hostfuncs.MaxThreadBytes>>20)
	}
	return content, nil
}

func (t threads) Run(_ context.Context, c hostfuncs.Caller, threadID, runID string) (hostfuncs.Run, error) {
	if !slices.ContainsFunc(t.Runs(), func(r Run) bool { return r.User == c.UserID && r.ThreadID == threadID && r.ID == runID }) {
		return hostfuncs.Run{}, hostfuncs.Errorf(hostfuncs.ErrNotFound, "there is no such run")
	}
	return hostfuncs.Run{ThreadID: threadID, ID: runID, Status: "success"}, nil
}

func (t threads) CheckRun(_ context.Context, c hostfuncs.Caller, request hostfuncs.RunRequest) (err error) {
	if !request.NewThread {
		_, err = t.find(c.UserID, request.ThreadID)
	}
	return err
}

func (t threads) StartRun(ctx context.Context, c hostfuncs.Caller, r hostfuncs.RunRequest) error {
	if _, err := t.Run(ctx, c, r.ThreadID, r.RunID); err == nil {
		return nil
	}
	found, err := t.find(c.UserID, r.ThreadID)
	thread := found.Thread
	if r.NewThread && err != nil {
		thread = hostfuncs.Thread{ID: r.ThreadID, Title: r.Title}
	} else if err != nil {
		return err
	}
	thread.UpdatedAt, thread.Messages = t.Now(), append(slices.Clip(thread.Messages), hostfuncs.Message{Type: "human", Content: r.Prompt})
	t.with(c.UserID, func(u *user) {
		t.addThread(u, thread, found.files)
		t.runs = append(t.runs, Run{c.UserID, r.ThreadID, r.RunID, r.NewThread, r.Title, r.Prompt, r.Agent})
	})
	return nil
}

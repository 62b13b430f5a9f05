package gateway

import (
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
)

// changesEvery spaces a stream's events, so that a burst of changes costs a window few requests.
const changesEvery = 100 * time.Millisecond

// streamChanges names the topics that change for the caller. Nothing is replayed: the client
// reads everything again after "ready", which is sent once no later change can be missed.
func (s *Server) streamChanges(c *call) error {
	watcher, err := s.app.Changes.Watch(c.user.ID)
	if err != nil {
		return err
	}
	defer watcher.Close()
	// The account is checked at each heartbeat too, since nobody announces that a session has expired.
	// When it has changed the stream ends, and the client learns how as it reconnects.
	unchanged := func() bool {
		now, err := s.app.Accounts.Authenticate(c.ctx, c.secret)
		return err == nil && now.Admin == c.user.Admin
	}
	beat := time.NewTicker(s.heartbeat)
	defer beat.Stop()
	out := newEventStream(c)
	for err = out.send(runs.Event{Name: "ready", Data: c.user.ID}); err == nil; {
		select {
		case <-c.ctx.Done():
			return nil
		case <-watcher.Stopped():
			return nil
		case <-beat.C:
			if !unchanged() {
				return nil
			}
			err = out.heartbeat()
		case <-watcher.Ready():
			topics := slices.DeleteFunc(watcher.Take(), func(t app.Topic) bool { return t == app.TopicPeople && !c.user.Admin })
			if slices.Contains(topics, app.TopicAccount) && !unchanged() {
				return nil
			}
			if len(topics) > 0 {
				err = out.send(runs.Event{Name: "change", Data: topics})
				time.Sleep(changesEvery)
			}
		}
	}
	return nil // The client has gone.
}

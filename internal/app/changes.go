package app

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

// Topic is a kind of thing that an open window shows, and must read again when it changes.
type Topic string

// The values of Topic.
const (
	TopicAccount Topic = "account"
	TopicAgents  Topic = "agents"
	// TopicCards is a user's own part of plugins' cards: switches, settings, secrets, jobs, webhooks and model use.
	TopicCards   Topic = "cards"
	TopicMCP     Topic = "mcp"
	TopicMemory  Topic = "memory"
	TopicPeople  Topic = "people"
	TopicPlugins Topic = "plugins"
	TopicSkills  Topic = "skills"
	TopicThreads Topic = "threads"
)

// Everyone stands for all users, in [Changes.Announce].
const Everyone = ""

const (
	changesQuestion = "changes"
	// relayEvery spaces the messages to other gateways, so that a burst of changes costs them few.
	relayEvery = 100 * time.Millisecond
	// maxWatchers is for each user on each gateway. A browser needs one, however many tabs it has.
	maxWatchers = 32
)

// ErrTooManyWatchers means that a user is watching from as many browsers as they may.
var ErrTooManyWatchers = errors.New("too many browsers are following this account's changes")

type change struct {
	Topic  Topic
	UserID string
}

// Changes tells those who watch, on every gateway, that something has changed. It carries no data,
// only topics, and repeats of one collapse. So an announcement never waits, and a slow watcher holds nothing.
type Changes struct {
	store   *store.Store
	stopped chan struct{}
	stop    func()

	mu       sync.Mutex
	watchers map[string]map[*Watcher]struct{} // by user
	unsent   map[change]struct{}
	relaying bool
}

func newChanges(s *store.Store) *Changes {
	c := &Changes{store: s, watchers: map[string]map[*Watcher]struct{}{}, unsent: map[change]struct{}{}}
	c.stopped = make(chan struct{})
	c.stop = sync.OnceFunc(func() { close(c.stopped) })
	s.Answer(changesQuestion, func(_ context.Context, request []byte) []byte {
		var changes []change
		_ = json.Unmarshal(request, &changes) // Only another gateway writes it.
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, change := range changes {
			c.deliver(change)
		}
		return nil
	})
	return c
}

// Announce is called after a change has been stored.
func (c *Changes) Announce(topic Topic, userID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deliver(change{topic, userID})
	c.unsent[change{topic, userID}] = struct{}{}
	if !c.relaying {
		c.relaying = true
		go c.relay()
	}
}

// AnnounceAccount is called after a change to an account, or to its sessions or tokens.
func (c *Changes) AnnounceAccount(userID string) {
	if userID != Everyone {
		c.Announce(TopicAccount, userID)
	}
	c.Announce(TopicPeople, Everyone)
}

func (c *Changes) deliver(change change) {
	tell := func(watchers map[*Watcher]struct{}) {
		for w := range watchers {
			w.pending[change.Topic] = struct{}{}
			select {
			case w.ready <- struct{}{}:
			default:
			}
		}
	}
	if change.UserID != Everyone {
		tell(c.watchers[change.UserID])
		return
	}
	for _, watchers := range c.watchers {
		tell(watchers)
	}
}

// relay makes one attempt at each change. A window reads everything again when it reconnects.
func (c *Changes) relay() {
	// A notification between gateways is small.
	const batch = 50
	for {
		c.mu.Lock()
		var changes []change
		for change := range c.unsent {
			if len(changes) == batch {
				break
			}
			changes = append(changes, change)
			delete(c.unsent, change)
		}
		c.relaying = changes != nil
		c.mu.Unlock()
		if changes == nil {
			return
		}
		tellPeers(c.store, changes...)
		if len(changes) < batch {
			time.Sleep(relayEvery)
		}
	}
}

func tellPeers(s *store.Store, changes ...change) {
	request, _ := json.Marshal(changes) // Strings always encode.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for range s.AskAll(ctx, changesQuestion, request) { //nolint:revive // There are no replies.
	}
}

// AnnounceAccountTo is [Changes.AnnounceAccount] for a command that has the store and no App. It waits for the gateways.
func AnnounceAccountTo(s *store.Store, userID string) {
	changes := []change{{TopicPeople, Everyone}}
	if userID != Everyone {
		changes = append(changes, change{TopicAccount, userID})
	}
	tellPeers(s, changes...)
}

// Watcher gathers the changes that concern one user.
type Watcher struct {
	changes *Changes
	userID  string
	ready   chan struct{}
	pending map[Topic]struct{}
}

// Watch starts a watcher, which the caller must close.
func (c *Changes) Watch(userID string) (*Watcher, error) {
	w := &Watcher{c, userID, make(chan struct{}, 1), map[Topic]struct{}{}}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.watchers[userID]) >= maxWatchers {
		return nil, ErrTooManyWatchers
	}
	if c.watchers[userID] == nil {
		c.watchers[userID] = map[*Watcher]struct{}{}
	}
	c.watchers[userID][w] = struct{}{}
	return w, nil
}

// Stopped is closed when the App shuts down, which must not wait for watchers.
func (w *Watcher) Stopped() <-chan struct{} { return w.changes.stopped }

// Ready receives when Take may have something to give.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Take gives the topics that have changed since it was last called.
func (w *Watcher) Take() (topics []Topic) {
	w.changes.mu.Lock()
	defer w.changes.mu.Unlock()
	for topic := range w.pending {
		topics = append(topics, topic)
	}
	clear(w.pending)
	return topics
}

// Close stops the watcher.
func (w *Watcher) Close() {
	w.changes.mu.Lock()
	defer w.changes.mu.Unlock()
	delete(w.changes.watchers[w.userID], w)
	if len(w.changes.watchers[w.userID]) == 0 {
		delete(w.changes.watchers, w.userID)
	}
}

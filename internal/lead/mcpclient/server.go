package mcpclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

const (
	// The wait before connecting again doubles from firstPause to longestPause.
	firstPause   = time.Second
	longestPause = 30 * time.Second
	// checkEvery is how often an idle server is asked for its tools, which shows that it is alive.
	checkEvery = time.Minute
)

// server is one configured server, whether it is up or not.
type server struct {
	pool   *Pool
	config extensions.Connection
	logger *slog.Logger
	auth   serverAuth

	life context.Context
	stop context.CancelFunc
	gone chan struct{} // closed when its process has exited for good
	// starting ends when the first attempt to connect does, or runs have waited enough for it.
	starting context.Context
	started  context.CancelFunc

	current atomic.Pointer[link]
	calls   atomic.Int32  // under way
	wanted  chan struct{} // a call cuts the pause short
	stale   chan struct{} // the list of tools, or the connection, is in doubt
}

// link is what is known of a server for a time. It does not change.
type link struct {
	session *session // nil unless connected
	// tools outlast a session until an attempt to connect fails, so that no run
	// misses them while a server restarts.
	tools  []agent.Tool
	digest [sha256.Size]byte
	// problem is why the last attempt to connect failed, if it did.
	problem  string
	replaced chan struct{}
}

func newServer(pool *Pool, config extensions.Connection) *server {
	s := &server{
		pool: pool, config: config, logger: pool.options.Logger.With("server", config.Name),
		gone: make(chan struct{}), wanted: make(chan struct{}, 1), stale: make(chan struct{}, 1),
	}
	s.life, s.stop = context.WithCancel(pool.closing)
	s.starting, s.started = context.WithTimeout(s.life, pool.options.startWait)
	s.current.Store(&link{replaced: make(chan struct{})})
	return s
}

func (s *server) link() *link { return s.current.Load() }

func (s *server) publish(l link) {
	l.replaced = make(chan struct{})
	before := s.current.Swap(&l)
	close(before.replaced)
	s.started()
	// A failure's words may differ at each attempt, as a port or a time does, and are no news.
	same := before.session == l.session && before.digest == l.digest && (before.problem == "") == (l.problem == "")
	if changed := s.pool.options.Changed; changed != nil && !same && s.auth.userID == "" {
		changed()
	}
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// watch keeps the server connected until it is stopped.
func (s *server) watch() {
	for _, warning := range s.config.Warnings {
		s.logger.Warn("MCP server: " + warning)
	}
	if s.config.Fault != "" {
		s.logger.Error("MCP server skipped", "reason", s.config.Fault)
		s.publish(link{problem: s.config.Fault})
		return
	}
	var reported string
	for pause := firstPause; s.life.Err() == nil; pause = min(2*pause, longestPause) {
		began := time.Now()
		connected, err := s.attend()
		if s.life.Err() != nil {
			return
		}
		if s.auth.userID == "" && s.auth.turnedAway.Load() {
			reported = errSignIn.Error() // which is no fault
		} else if reason := s.redact(err.Error()); connected || reason != reported {
			s.logger.Warn("MCP server is down, and will be tried again", "reason", reason)
			reported = reason
		}
		if !connected {
			s.publish(link{problem: reported})
		} else if time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-time.After(pause):
		case <-s.wanted:
		case <-s.life.Done():
		}
	}
}

// attend makes one connection, and keeps its list of tools true until it ends.
func (s *server) attend() (connected bool, err error) {
	session, err := s.connect()
	if err != nil {
		return false, err
	}
	defer func() {
		if last := s.link(); connected {
			s.publish(link{tools: last.tools, digest: last.digest})
		}
		err = session.close(err)
	}()
	for {
		tools, digest, err := s.list(session)
		switch {
		case err != nil && (!connected || s.calls.Load() == 0): // a server may do one thing at a time
			return connected, err
		case err == nil && (!connected || digest != s.link().digest):
			s.logger.Info("MCP server is up", "tools", len(tools))
			s.publish(link{session: session, tools: tools, digest: digest})
			connected = true
		}
		select {
		case <-s.stale:
		case <-time.After(checkEvery):
		case <-session.alive.Done():
			return true, context.Cause(session.alive)
		}
	}
}

var errDown = errors.New("it is not running, or can't be reached")

// session returns a live session. If there is none, it asks for one attempt to connect.
func (s *server) session(ctx context.Context) (*session, error) {
	for waited := false; ; waited = true {
		l := s.link()
		switch {
		case l.session != nil && l.session.alive.Err() == nil:
			return l.session, nil
		case l.problem != "" && (waited || s.config.Fault != ""):
			return nil, errDown
		}
		signal(s.wanted)
		select {
		case <-l.replaced:
		case <-s.life.Done():
			return nil, errDown
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

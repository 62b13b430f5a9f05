package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	heartbeat = time.Second
	// The server ends a session that is silent for sessionLimit. The node gives up on
	// one sooner, so its runs stop before another node can take their threads.
	sessionLimit = 15 * time.Second
	pingLimit    = 10 * time.Second
	retryEvery   = 250 * time.Millisecond
)

// session is one life of a node.
type session struct {
	node int32
	conn *pgx.Conn
	ctx  context.Context // its cause wraps record.ErrUnavailable
	end  context.CancelCauseFunc

	lastID  atomic.Int64 // of a lease or a question
	waiting sync.Map     // ID → chan []byte, for a turn at a lease or for a reply
	mail    chan struct{}
}

// join starts the first session, and a new one whenever the last has ended.
func (d *DB) join(ctx context.Context) error {
	s, err := d.connect(ctx)
	if err != nil {
		return err
	}
	var open context.Context
	open, d.stop = context.WithCancel(context.Background())
	d.sessions.Go(func() {
		for s != nil {
			d.live(open, s)
			s = d.reconnect(open)
		}
	})
	return nil
}

// reconnect returns nil once open has ended.
func (d *DB) reconnect(open context.Context) *session {
	for {
		select {
		case <-open.Done():
			return nil
		case <-time.After(retryEvery):
		}
		d.pool.Reset()
		attempt, cancel := context.WithTimeout(open, pingLimit)
		s, err := d.connect(attempt)
		cancel()
		if err == nil {
			return s
		}
	}
}

func (d *DB) connect(ctx context.Context) (*session, error) {
	conn, err := pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	s := &session{node: 1 + rand.Int32N(math.MaxInt32), conn: conn, mail: make(chan struct{}, 1)}
	s.mail <- struct{}{} // others see the lock a moment before the session listens
	// The sweep comes first, since a session takes itself for dead.
	_, err = conn.Exec(ctx, fmt.Sprintf(`set idle_session_timeout = %d;
		delete from deerflow_messages where not deerflow_alive(node);
		delete from deerflow_leases where ctid = any(array(select ctid from deerflow_leases where not deerflow_alive(node) for update skip locked));
		listen deerflow_%[2]d; listen %[3]s;
		select pg_advisory_lock(deerflow_cluster(), %[2]d)`, sessionLimit.Milliseconds(), s.node, signalChannel))
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	d.session.Store(s)
	return s, nil
}

// live keeps a session going until it fails or open ends.
func (d *DB) live(open context.Context, s *session) {
	d.sessions.Go(func() { d.deliver(s) })
	d.signalled() // Nobody was listening between the sessions.
	var err error
	for err == nil {
		err = s.beat(open, d.signalled)
	}
	s.end(unavailable(fmt.Errorf("the session with PostgreSQL has ended: %s", err.Error())))
	parting, cancel := context.WithTimeout(context.Background(), heartbeat)
	defer cancel()
	_, _ = s.conn.Exec(parting, "select pg_advisory_unlock_all()") // so that the node is gone when Close returns
	_ = s.conn.Close(parting)
}

// beat passes on notifications for a while, and then shows a sign of life.
func (s *session) beat(open context.Context, signalled func()) error {
	quiet, cancel := context.WithTimeout(open, heartbeat)
	defer cancel()
	for {
		note, err := s.conn.WaitForNotification(quiet)
		if note != nil && note.Channel == signalChannel {
			signalled()
		} else if note != nil {
			s.notified(note.Payload)
		}
		if err != nil && quiet.Err() == nil {
			return err
		} else if err != nil {
			break
		}
	}
	ping, cancel := context.WithTimeout(open, pingLimit)
	defer cancel()
	return s.conn.Ping(ping)
}

// notified takes the ID of a lease whose turn has come, or anything else for new mail.
func (s *session) notified(payload string) {
	if id, err := strconv.ParseInt(payload, 10, 64); err == nil {
		s.wake(id, nil)
		return
	}
	select {
	case s.mail <- struct{}{}:
	default:
	}
}

// expect returns a channel for what wake is given with id, until forget is called.
func (s *session) expect(id int64) (woken chan []byte, forget func()) {
	woken = make(chan []byte, 1)
	s.waiting.Store(id, woken)
	return woken, func() { s.waiting.Delete(id) }
}

func (s *session) wake(id int64, body []byte) {
	if woken, ok := s.waiting.Load(id); ok {
		select {
		case woken.(chan []byte) <- body:
		default:
		}
	}
}

// retry calls try in the background until it succeeds or the session ends.
func (s *session) retry(try func() error) {
	go func() {
		for again := true; again; again = try() != nil {
			select {
			case <-s.ctx.Done():
				return
			case <-time.After(retryEvery):
			}
		}
	}()
}

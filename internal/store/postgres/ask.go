package postgres

import (
	"context"
	"errors"
	"time"
)

// ErrGone means that a node has stopped, or has lost its session.
var ErrGone = errors.New("the node is gone")

// Node names a process that shares the database, for the life of one session.
type Node int32

// Answerer replies to another node. Its context ends with the session.
type Answerer func(ctx context.Context, request []byte) (reply []byte)

// message travels through a table, since a notification holds only 8,000 bytes.
type message struct {
	Sender int32
	ID     int64
	Topic  string // empty in a reply
	Body   []byte
}

// Node returns this process's own name, which changes if it loses its session.
func (d *DB) Node() Node { return Node(d.session.Load().node) }

// Peers returns the other nodes that are alive.
func (d *DB) Peers(ctx context.Context) (nodes []Node, err error) {
	const sql = `select array(select objid::integer from pg_locks
		where locktype = 'advisory' and mode = 'ExclusiveLock' and granted and objsubid = 2
		and database = (select oid from pg_database where datname = current_database())
		and classid = deerflow_cluster()::oid and objid::integer <> $1)`
	err = d.queryRow(ctx, sql, []any{d.session.Load().node}, &nodes)
	return nodes, err
}

// Answer has answer called, on a goroutine each time, for the questions on a topic.
func (d *DB) Answer(topic string, answer Answerer) { d.answers.Store(topic, answer) }

// Ask returns a node's reply, which is empty if it answers nothing on that topic.
// A message can be lost along with a connection, so give ctx a deadline.
func (d *DB) Ask(ctx context.Context, node Node, topic string, request []byte) ([]byte, error) {
	s := d.session.Load()
	id := s.lastID.Add(1)
	replied, forget := s.expect(id)
	defer forget()
	alive, err := d.send(ctx, int32(node), message{s.node, id, topic, request})
	for ; alive && err == nil; err = d.queryRow(ctx, "select deerflow_alive($1)", []any{int32(node)}, &alive) {
		select {
		case reply := <-replied:
			return reply, nil
		case <-s.ctx.Done():
			return nil, context.Cause(s.ctx)
		case <-ctx.Done():
		case <-time.After(heartbeat):
		}
	}
	select {
	case reply := <-replied: // its last words
		return reply, nil
	default:
	}
	if err == nil {
		err = ErrGone
	}
	return nil, err
}

func (d *DB) send(ctx context.Context, node int32, m message) (alive bool, err error) {
	const sql = `with sent as (insert into deerflow_messages select $1, $2, $3, $4, $5 where deerflow_alive($1) returning node)
		select true, pg_notify('deerflow_' || node, 'mail') from sent`
	err = d.queryRow(ctx, sql, []any{node, m.Sender, m.ID, m.Topic, m.Body}, &alive, nil)
	return alive, err
}

// deliver hands out the session's mail until it ends.
func (d *DB) deliver(s *session) {
	var again <-chan time.Time
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.mail:
		case <-again:
		}
		var mail []message
		err := d.use(s.ctx, func(t *tx) (err error) {
			mail, err = query[message](t, "delete from deerflow_messages where node = $1 returning sender, id, topic, body", s.node)
			return err
		})
		if err != nil {
			again = time.After(retryEvery)
		}
		for _, m := range mail {
			if m.Topic == "" {
				s.wake(m.ID, m.Body)
			} else {
				go d.reply(s, m)
			}
		}
	}
}

func (d *DB) reply(s *session, question message) {
	reply := message{Sender: s.node, ID: question.ID}
	if answer, ok := d.answers.Load(question.Topic); ok {
		reply.Body = answer.(Answerer)(s.ctx, question.Body)
	}
	send := func() error {
		_, err := d.send(s.ctx, question.Sender, reply)
		return err
	}
	if send() != nil {
		s.retry(send)
	}
}

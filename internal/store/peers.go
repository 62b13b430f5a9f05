package store

import (
	"context"
	"errors"
	"iter"

	"github.com/deerflow-wasm/deerflow/internal/store/postgres"
)

// Node names a process that shares the database: a server, or a command while it runs.
type Node = postgres.Node

// ErrGone means that a node has stopped, or has lost touch with the database.
var ErrGone = postgres.ErrGone

func (s *Store) node() Node {
	if s.cluster == nil {
		return 0
	}
	return s.cluster.Node()
}

// Peers returns the other nodes. bbolt has none.
func (s *Store) Peers(ctx context.Context) ([]Node, error) {
	if s.cluster == nil {
		return nil, nil
	}
	return s.cluster.Peers(ctx)
}

// Answer has answer called, on a goroutine each time, for other nodes' questions on a topic.
func (s *Store) Answer(topic string, answer func(ctx context.Context, request []byte) (reply []byte)) {
	if s.cluster != nil {
		s.cluster.Answer(topic, answer)
	}
}

// Ask returns a node's reply, which is empty if it answers nothing on that topic.
// A message can be lost along with a connection, so give ctx a deadline.
func (s *Store) Ask(ctx context.Context, node Node, topic string, request []byte) ([]byte, error) {
	if s.cluster == nil {
		return nil, ErrGone
	}
	return s.cluster.Ask(ctx, node, topic, request)
}

// Reply is what one node said.
type Reply struct {
	Node Node
	Body []byte
}

// AskAll asks every other node at once, and yields the replies as they come. It
// leaves out the empty ones, and nodes that are gone.
func (s *Store) AskAll(ctx context.Context, topic string, request []byte) iter.Seq2[Reply, error] {
	return func(yield func(Reply, error) bool) {
		peers, err := s.Peers(ctx)
		if err != nil {
			yield(Reply{}, err)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		type outcome struct {
			Reply
			err error
		}
		outcomes := make(chan outcome, len(peers))
		for _, node := range peers {
			go func() {
				body, err := s.Ask(ctx, node, topic, request)
				outcomes <- outcome{Reply{node, body}, err}
			}()
		}
		for range peers {
			o := <-outcomes
			if (len(o.Body) > 0 || o.err != nil && !errors.Is(o.err, ErrGone)) && !yield(o.Reply, o.err) {
				return
			}
		}
	}
}

//go:build cluster

package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// A fault says what a lossyLink does to the next commit.
type fault struct {
	// request drops the commit on its way to the server, which is not told. Otherwise its reply is dropped.
	request bool
	// then is called before the client's connection is closed.
	then func()
}

// lossyLink is a proxy on loopback, for a client that sends each statement's text.
type lossyLink struct {
	url  string
	next atomic.Pointer[fault]
}

func newLossyLink(t *testing.T, direct string) *lossyLink {
	u, err := url.Parse(direct)
	noError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { listener.Close() })
	target := u.Host
	u.Host = listener.Addr().String()
	l := &lossyLink{url: u.String() + "&default_query_exec_mode=cache_describe"}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client, target)
		}
	}()
	return l
}

func (l *lossyLink) relay(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	// pipe stops at the first bytes for which drop returns a fault.
	pipe := func(to, from net.Conn, drop func([]byte) *fault) *fault {
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if f := drop(buffer[:n]); f != nil || err != nil {
				return f
			}
			_, _ = to.Write(buffer[:n])
		}
	}
	take := func(request, commits bool) *fault {
		if f := l.next.Load(); f != nil && f.request == request && commits && l.next.CompareAndSwap(f, nil) {
			return f
		}
		return nil
	}
	go func() {
		// A Parse of the statement that is followed at once by a Bind runs it.
		if pipe(server, client, func(b []byte) *fault { return take(true, bytes.Contains(b, []byte("commit\x00\x00\x00B"))) }) == nil {
			server.Close()
		}
		client.Close()
	}()
	if f := pipe(client, server, func(b []byte) *fault { return take(false, bytes.Contains(b, []byte("COMMIT\x00"))) }); f != nil && f.then != nil {
		f.then()
	}
}

func TestALostCommitIsReportedAsItEnded(t *testing.T) {
	t.Parallel()
	link, ctx := newLossyLink(t, pgtest.URL(t)), t.Context()
	s := onPostgres(t, link.url).open()
	writes := map[string]func(id string) error{
		"with no read": func(id string) error {
			return s.update(ctx, nil, func(tx kv.Tx) error { return tx.Put(pluginData, append(key("user", "owner", "notes"), id...), nil) })
		},
		"of a plugin": func(id string) error {
			call := beginPluginCall(s.PluginStorage(), "notes", "owner", false)
			defer call.Close()
			_, err := call.ask(ctx, "storage_put", id, "v")
			return errors.Join(err, call.Commit(ctx))
		},
	}
	for name, write := range writes {
		for request, want := range map[bool]error{false: nil, true: record.ErrUnavailable} {
			id := fmt.Sprint(name, request)
			link.next.Store(&fault{request: request})
			err := write(id)
			if link.next.Load() != nil {
				t.Fatalf("%s: nothing was dropped", id)
			}
			stored, failure := read(ctx, s, func(tx kv.Tx) (bool, error) { return tx.Has(pluginData, append(key("user", "owner", "notes"), id...)) })
			if !errors.Is(err, want) || errors.Is(err, record.ErrOutcomeUnknown) || stored != (want == nil) || failure != nil {
				t.Errorf("%s: got %v, and stored: %v (%v)", id, err, stored, failure)
			}
		}
	}
}

func TestACommitThatCannotBeTracedIsSaidToBeUnknown(t *testing.T) {
	t.Parallel()
	server, ctx := pgtest.New(t), t.Context()
	link := newLossyLink(t, server.Database(t))
	s := onPostgres(t, link.url).open()
	for i, c := range []struct {
		what string
		then func() error
		want error
	}{
		{"a restart", func() error { return errors.Join(server.Stop(), server.Start()) }, nil},
		{"a crash, after which its ID may be another's", func() error { return errors.Join(server.Crash(), server.Start()) }, record.ErrOutcomeUnknown},
		{"a stop", server.Stop, record.ErrOutcomeUnknown},
	} {
		eventually(t, "the store is back", func() error { return s.Ping(ctx) })
		done := make(chan error, 1)
		link.next.Store(&fault{then: func() { done <- c.then() }})
		err := s.AddThread(ctx, record.Thread{UserID: "owner", ID: fmt.Sprint(i)})
		if !errors.Is(err, c.want) || c.want != nil && !errors.Is(err, record.ErrUnavailable) {
			t.Fatalf("%s: got %v, want %v", c.what, err, c.want)
		}
		noError(t, <-done)
	}
}

func TestNodesWorkThroughPgBouncer(t *testing.T) {
	t.Parallel()
	direct := pgtest.URL(t)
	d, ctx := onPostgres(t, pgtest.Pooled(t, direct)), t.Context()
	d.config.PoolSize = 4 // PgBouncer's default allows 20 in all.
	nodes := d.nodes()
	pluginCountsExactly(t, &inTurn{nodes: nodes})

	nodes[1].Answer("echo", func(_ context.Context, request []byte) []byte { return request })
	for reply, err := range nodes[0].AskAll(ctx, "echo", []byte("hello")) {
		noError(t, err)
		nodes[1].Close()
		_, err = nodes[0].Ask(ctx, reply.Node, "echo", nil)
		isError(t, err, ErrGone)
	}
	if peers, err := nodes[0].Peers(ctx); len(peers) != 1 {
		t.Errorf("peers: %v, %v", peers, err)
	}

	// The settings reach the server: a write fails without them.
	noError(t, pgtest.Exec(direct, `alter table deerflow_threads add check (current_setting('jit') = 'off'
		and current_setting('idle_in_transaction_session_timeout') = '15s')`))
	noError(t, nodes[0].AddThread(ctx, record.Thread{UserID: "owner", ID: "t"}))
}

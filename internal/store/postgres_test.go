//go:build cluster

package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/store/postgres"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func init() {
	databases["postgres"] = func(t testing.TB) Config { return Config{URL: pgtest.URL(t)} }
}

func onPostgres(t *testing.T, url string) database { return database{t, t.TempDir(), Config{URL: url}} }

func eventually(t *testing.T, what string, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// endSessions cuts every node off, as a fault of the network would, and leaves their other connections.
func endSessions(t *testing.T, url string) {
	noError(t, pgtest.Exec(url, `select pg_terminate_backend(pid, 60000) from pg_locks where locktype = 'advisory' and objsubid = 2
		and mode = 'ExclusiveLock' and database = (select oid from pg_database where datname = current_database())`))
}

func TestDataIsNotUpgradedUnderAnOlderNodeOrByABackup(t *testing.T) {
	d, ctx := onPostgres(t, pgtest.URL(t)), t.Context()
	older := d.open()
	older.Answer(formatTopic, func(context.Context, []byte) []byte { return nil }) // as one that knows no such topic
	noError(t, older.AddThread(ctx, record.Thread{UserID: "owner", ID: "t"}))
	noError(t, older.update(ctx, nil, func(tx kv.Tx) error { return tx.Put(meta, formatKey, []byte("1")) }))
	noError(t, pgtest.Exec(d.config.URL, "drop table deerflow_named_agents", "delete from deerflow_migrations where version >= 7"))
	if _, err := Connect(ctx, d.dir, d.config); !strings.Contains(fmt.Sprint(err), "stop every older gateway") {
		t.Fatalf("beside an older node: %v", err)
	}
	reader := must(Connect(ctx, d.dir, Config{URL: d.config.URL, Salvage: true}))
	defer reader.Close()
	var exported []string
	export := func() error {
		return reader.Export(ctx, func(row Row) error {
			exported = append(exported, row.Table)
			return nil
		})
	}
	if err := export(); err != nil || reader.Format() != 1 || !slices.Contains(exported, string(threads)) {
		t.Errorf("a backup has format %d and %v: %v", reader.Format(), exported, err)
	}
	if pgtest.Exec(d.config.URL, "select from deerflow_named_agents") == nil {
		t.Error("the schema was migrated, so the older node could not start again")
	}

	noError(t, older.Close())
	d.open()
	noError(t, pgtest.Exec(d.config.URL, "select from deerflow_named_agents"))
	if export() == nil {
		t.Error("upgraded records passed for format 1")
	}
}

func TestANodeThatLostItsLeasesCannotWriteUnderThem(t *testing.T) {
	d, ctx := onPostgres(t, pgtest.URL(t)), t.Context()
	loser, thread := d.open(), agent.ThreadKey{UserID: "owner", ThreadID: "t"}
	held, release, err := loser.HoldThread(ctx, thread, "r", 0)
	noError(t, err)
	noError(t, loser.Checkpointer().Append(held, thread, 0, []byte("in time")))
	call := beginPluginCall(loser.PluginStorage(), "notes", "owner", false)
	defer call.Close()
	_, err = call.ask(ctx, "storage_put", "k", "stale")
	noError(t, err)

	endSessions(t, d.config.URL)
	<-held.Done()
	isError(t, context.Cause(held), record.ErrUnavailable)
	eventually(t, "the node is back", func() error { return loser.Ping(ctx) })

	isError(t, loser.Checkpointer().Append(context.WithoutCancel(held), thread, 1, []byte("stale")), record.ErrUnavailable)
	isError(t, call.Commit(ctx), record.ErrUnavailable)
	if value, err := call.ask(ctx, "storage_get", "other"); err == nil || !strings.Contains(err.Error(), "unavailable") {
		t.Errorf("a read under the lost lease: %q, %v", value, err)
	}

	heir := d.open()
	held, _, err = heir.HoldThread(ctx, thread, "s", 1)
	noError(t, err)
	release() // which must not free the heir's
	noError(t, heir.Checkpointer().Append(held, thread, 1, []byte("the heir's")))
	_, _, err = loser.HoldThread(ctx, thread, "", 0)
	isError(t, err, agent.ErrBusy)
}

func TestACallThatWaitsForAScopeGetsItWhenItsHolderDies(t *testing.T) {
	nodes, ctx := onPostgres(t, pgtest.URL(t)).nodes(), t.Context()
	_, err := beginPluginCall(nodes[0].PluginStorage(), "notes", "owner", false).ask(ctx, "storage_put", "k", "never committed")
	noError(t, err)
	time.AfterFunc(50*time.Millisecond, func() { nodes[0].Close() })

	waiter := beginPluginCall(nodes[1].PluginStorage(), "notes", "owner", false)
	defer waiter.Close()
	if value, err := waiter.ask(ctx, "storage_get", "k"); err == nil || !strings.Contains(err.Error(), "not in storage") {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestNodesAnswerEachOther(t *testing.T) {
	nodes, ctx := onPostgres(t, pgtest.URL(t)).nodes(), t.Context()
	stranger := onPostgres(t, pgtest.URL(t)).open()
	for _, s := range []*Store{nodes[1], stranger} {
		s.Answer("twice", func(_ context.Context, request []byte) []byte { return bytes.Repeat(request, 2) })
	}
	var replies []Reply
	for reply, err := range nodes[0].AskAll(ctx, "twice", make([]byte, 1<<20)) { // far more than a notification holds
		noError(t, err)
		replies = append(replies, reply)
	}
	if len(replies) != 1 || len(replies[0].Body) != 2<<20 {
		t.Fatalf("%d replies", len(replies))
	}

	nodes[1].Answer("die", func(context.Context, []byte) []byte {
		nodes[1].Close()
		return []byte("too late")
	})
	for range 2 { // while it is asked, and afterwards
		_, err := nodes[0].Ask(ctx, replies[0].Node, "die", nil)
		isError(t, err, ErrGone)
	}
}

func TestAStoreOutlivesItsServer(t *testing.T) {
	server, ctx := pgtest.New(t), t.Context()
	s := onPostgres(t, server.Database(t)).open()
	for i, stop := range []func() error{server.Stop, server.Crash} {
		id := fmt.Sprint("thread", i)
		noError(t, s.AddThread(ctx, record.Thread{UserID: "owner", ID: id}))
		noError(t, stop())
		_, err := s.Thread(ctx, "owner", id)
		isError(t, err, record.ErrUnavailable)
		isError(t, s.AddThread(ctx, record.Thread{UserID: "owner", ID: "refused"}), record.ErrUnavailable)
		isError(t, s.Ping(ctx), record.ErrUnavailable)

		noError(t, server.Start())
		eventually(t, "the store is back", func() error { return s.Ping(ctx) })
		if all, err := s.Threads(ctx, "owner"); len(all) != i+1 {
			t.Fatalf("threads: %v, %v", all, err)
		}
	}
}

func TestAFullDiskUnderPostgreSQLIsUnavailability(t *testing.T) {
	d, ctx := onPostgres(t, pgtest.URL(t)), t.Context()
	s, thread := d.open(), record.Thread{UserID: "owner", ID: "t"}
	noError(t, pgtest.Exec(d.config.URL,
		`create function no_room() returns trigger language plpgsql as $$ begin raise 'could not extend file' using errcode = 'disk_full'; end $$`,
		`create trigger no_room before insert on deerflow_threads execute function no_room()`))
	isError(t, s.AddThread(ctx, thread), record.ErrUnavailable)
	noError(t, pgtest.Exec(d.config.URL, `drop function no_room cascade`))
	noError(t, s.AddThread(ctx, thread))
}

func TestNodesThatStartTogetherMigrateOnceAndANewerSchemaIsRefused(t *testing.T) {
	d := onPostgres(t, pgtest.URL(t))
	connect := func(*Store, int) error {
		s, err := Connect(t.Context(), d.dir, d.config)
		if err != nil {
			return err
		}
		return s.Close()
	}
	race(t, []*Store{nil}, nil, connect)
	noError(t, pgtest.Exec(d.config.URL, "insert into deerflow_migrations values (99)"))
	isError(t, connect(nil, 0), postgres.ErrNewerSchema)
}

func TestAMistakenDatabaseIsNamedWithoutItsPassword(t *testing.T) {
	d := onPostgres(t, pgtest.URL(t))
	d.open()
	withBbolt := t.TempDir()
	noError(t, open(t, withBbolt).Close())
	user, address, _ := strings.Cut(d.config.URL, "@")
	wrong := user[:strings.LastIndex(user, ":")] + ":hunter2@" + address
	for _, mistake := range []struct{ dir, url, words string }{
		{d.dir, "", "no database.url"},
		{withBbolt, d.config.URL, "deerflow migrate"},
		{d.dir, wrong, "password authentication failed"},
		{d.dir, "postgres://user:hunter2%@" + address, "percent-encode"},
	} {
		_, err := Connect(t.Context(), mistake.dir, Config{URL: mistake.url})
		if err == nil || errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), mistake.words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, mistake.words)
		}
	}
}

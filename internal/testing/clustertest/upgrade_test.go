//go:build cluster

package clustertest

import (
	"archive/zip"
	"bufio"
	byteorder "encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/backup"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

var format1 = filepath.Join(guesttest.Root(), "testdata", "formats", "1")

// oldLogs are enough threads that upgrading them takes a while.
type oldLogs struct {
	agent.MemoryCheckpointer
	keys []agent.ThreadKey
}

func newOldLogs(t *testing.T) *oldLogs {
	logs := new(oldLogs)
	threads := agent.NewThreads(logs)
	for i := range 300 {
		key := agent.ThreadKey{UserID: "many", ThreadID: fmt.Sprint("t", i)}
		logs.keys = append(logs.keys, key)
		for _, id := range []string{"1", "2", "1"} {
			m := agent.Message{Role: agent.RoleHuman, ID: id, Text: strings.Repeat(fmt.Sprintf("%08x", rand.Uint32()), 600)}
			must(threads.Update(t.Context(), key, "", agent.Update{Messages: []agent.Message{m}}))
		}
	}
	return logs
}

// each gives the rows as format 1 had them.
func (l *oldLogs) each(t *testing.T, row func(thread, seq, record []byte)) {
	for _, key := range l.keys {
		thread := fmt.Appendf(nil, "%c%s%c%s", len(key.UserID), key.UserID, len(key.ThreadID), key.ThreadID)
		for seq, record := range must(l.Load(t.Context(), key)) {
			row(thread, byteorder.BigEndian.AppendUint64(nil, uint64(seq)), record)
		}
	}
}

func (l *oldLogs) addToFile(t *testing.T, path string) {
	db := must(bolt.Open(path, 0, nil))
	defer db.Close()
	must(0, db.Update(func(tx *bolt.Tx) error {
		l.each(t, func(thread, seq, record []byte) {
			must(0, must(tx.Bucket([]byte("checkpoints")).CreateBucketIfNotExists(thread)).Put(seq, record))
		})
		return nil
	}))
}

// addToPostgreSQL makes the first release's schema, and fills it with the rows of that release's backup too.
func (l *oldLogs) addToPostgreSQL(t *testing.T, databaseURL string) {
	schema := filepath.Join(guesttest.Root(), "internal", "store", "postgres", "migrations")
	must(0, pgtest.Exec(databaseURL,
		string(must(os.ReadFile(filepath.Join(schema, "001_records.sql")))), string(must(os.ReadFile(filepath.Join(schema, "002_nodes.sql")))),
		"create table deerflow_migrations (version integer primary key, applied_at timestamptz not null default now())",
		"insert into deerflow_migrations values (1), (2)", "insert into deerflow_meta values ('format', '1')"))
	var rows pgx.Batch
	archive := must(zip.OpenReader(filepath.Join(format1, "backup.zip")))
	defer archive.Close()
	for row, err := range backup.Decode(must(archive.Open("records.jsonl"))) {
		rows.Queue("insert into deerflow_"+strings.ReplaceAll(must(row, err).Table, "-", "_")+" values ($1, $2)", row.Key, row.Value)
	}
	l.each(t, func(thread, seq, record []byte) {
		rows.Queue("insert into deerflow_checkpoints values ($1, $2)", []byte(string(thread)+string(seq)), record)
	})
	conn := must(pgx.Connect(t.Context(), databaseURL))
	defer conn.Close(t.Context())
	must(0, conn.SendBatch(t.Context(), &rows).Close())
}

// killWhileUpgrading starts the server, and reports whether it had any upgrading to do.
func (d *deployment) killWhileUpgrading(after time.Duration) bool {
	cmd := d.command("run", "--listen", must(pgtest.FreeAddress()))
	log := bufio.NewScanner(must(cmd.StderrPipe()))
	cmd.Stdout = cmd.Stderr
	must(0, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for log.Scan() && !strings.Contains(log.Text(), "http://") {
		if strings.Contains(log.Text(), "up to date") {
			time.Sleep(after)
			return true
		}
	}
	return false
}

func TestFormat1OpensWholeHoweverOftenItsUpgradeIsKilled(t *testing.T) {
	logs := newOldLogs(t)
	onEachStore(t, func(t *testing.T, databaseURL string) {
		d := deploy(t, databaseURL)
		must(0, os.CopyFS(d.data(), os.DirFS(filepath.Join(format1, "data"))))
		if file := filepath.Join(d.data(), store.FileName); databaseURL == "" {
			logs.addToFile(t, file)
		} else {
			must(0, os.Remove(file))
			logs.addToPostgreSQL(t, databaseURL)
		}
		kills := 0
		for kills < 8 && d.killWhileUpgrading(time.Duration(kills)*10*time.Millisecond) {
			kills++
		}
		if kills < 2 {
			t.Errorf("no kill met the upgrade: it began %d times", kills)
		}

		server := d.gateway()
		user := client{t: t, base: server.url, token: strings.TrimSpace(string(must(os.ReadFile(filepath.Join(format1, "token.txt")))))}
		user.expect(200, "POST", "/api/threads/kept/runs/wait", say("And now?"))
		for route, want := range map[string]string{
			"GET /api/memory":                     "Prefers tea",
			"GET /api/threads/kept":               "shopping",
			"GET /api/threads/kept/messages/page": "How many notes?",
			"POST /api/threads/kept/history":      "Counted.",
			"GET /api/threads/kept/artifacts/mnt/user-data/uploads/" + url.PathEscape("清单.csv"): "milk,2",
		} {
			method, path, _ := strings.Cut(route, " ")
			if got := user.expect(200, method, path, "").body; !strings.Contains(got, want) {
				t.Errorf("%s lacks %q: %.300s", route, want, got)
			}
		}
		server.kill()
		d.withStore(func(s *store.Store) {
			whole := func(from agent.Checkpointer, key agent.ThreadKey) string {
				threads := agent.NewThreads(from)
				return string(must(json.Marshal([]any{must(threads.Get(t.Context(), key, "")), must(threads.History(t.Context(), key, "", 9))})))
			}
			for _, key := range logs.keys {
				if whole(s.Checkpointer(), key) != whole(logs, key) {
					t.Fatalf("%v differs", key)
				}
			}
			if used, text := must(s.DiskUse(t.Context(), "many")), int64(len(logs.keys)*3*4800); used < text || used > text*5/4 {
				t.Errorf("%d bytes of text are counted as %d", text, used)
			}
		})
	})
}

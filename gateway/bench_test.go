package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const benchUsers = 64

// share runs b.N operations among workers, each of which calls its own function.
func share(b *testing.B, workers []func() error) {
	var started atomic.Int64
	var wg sync.WaitGroup
	b.ResetTimer()
	for _, work := range workers {
		wg.Go(func() {
			for started.Add(1) <= int64(b.N) {
				if err := work(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "ops/s")
}

// nativeList does in Go what the action "list" of the notes example does in the sandbox.
func (s *site) nativeList(c *call) error {
	var in struct{}
	if err := json.NewDecoder(c.Request.Body).Decode(&in); err != nil {
		return err
	}
	scope := hostfuncs.Scope{Namespace: "acme.notes", UserID: c.user.ID}
	tx, err := s.store.PluginStorage().Lock(c.ctx, []hostfuncs.Scope{scope})
	if err != nil {
		return err
	}
	defer tx.Release()
	stored, _, err := tx.Get(c.ctx, scope, "notebook")
	if err != nil {
		return err
	}
	var book struct {
		Notes []string `json:"notes"`
	}
	if err := json.Unmarshal(stored, &book); err != nil {
		return err
	}
	return c.ok(book)
}

// poster repeats one request on a bare connection. An http.Client would cost about as
// much as the native handler, and its share of the processors would flatter the ratio.
func poster(b *testing.B, c *client, path string, want []byte) func() error {
	conn := must(net.Dial("tcp", strings.TrimPrefix(c.base, "http://")))
	b.Cleanup(func() { conn.Close() })
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: 2\r\n\r\n{}", path, c.header.Get("Authorization"))
	replies := bufio.NewReader(conn)
	return func() error {
		if _, err := conn.Write(request); err != nil {
			return err
		}
		response, err := http.ReadResponse(replies, nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if got, err := io.ReadAll(response.Body); err != nil || !bytes.Equal(got, want) {
			return fmt.Errorf("status %d, body %s, error %v", response.StatusCode, got, err) //nolint:errorlint // err may be nil
		}
		return nil
	}
}

// BenchmarkAction is a read-only action over HTTP, called by 64 users at once.
func BenchmarkAction(b *testing.B) {
	const nativePath = "/api/native/acme.notes/actions/list"
	s := newSite(b, func(s *site) { s.route("POST", "/api/native/:namespace/actions/:name", pluginUsers, s.nativeList) }).load(notes(b, true))
	users := make([]*client, benchUsers)
	for i := range users {
		users[i] = s.user("user"+strconv.Itoa(i), false)
		for n := range 5 {
			users[i].post(notesActions+"add", fmt.Sprintf(`{"text":"Note number %d, of an ordinary length."}`, n)).is(200)
		}
	}
	want := users[0].post(notesActions+"list", "{}").is(200).raw
	for _, variant := range [][2]string{{"isolated", notesActions + "list"}, {"native", nativePath}} {
		b.Run(variant[0], func(b *testing.B) {
			share(b, each(users, func(c *client) func() error { return poster(b, c, variant[1], want) }))
		})
	}
}

// BenchmarkDurableWrites raises a stored counter in a guest. Its figures depend on the
// disk under the temporary folder. "bbolt-lone" is the floor: one bare transaction.
func BenchmarkDurableWrites(b *testing.B) {
	s := newSite(b).load(probe(b, runtime.Limits{}))
	writers := make([]func() error, benchUsers)
	for i := range writers {
		call := runtime.Call{
			Kind: bundle.Action, Namespace: "test.probe", Name: "raise", Input: []byte("{}"),
			Principal: identity.Principal{UserID: "user" + strconv.Itoa(i)},
		}
		writers[i] = func() error {
			_, err := s.app.Registry.Call(b.Context(), call)
			return err
		}
	}
	b.Run("64-users", func(b *testing.B) { share(b, writers) })
	b.Run("1-user", func(b *testing.B) { share(b, writers[:1]) })
	b.Run("bbolt-lone", func(b *testing.B) {
		db := must(bolt.Open(filepath.Join(b.TempDir(), "bare.db"), 0o600, nil))
		defer db.Close()
		share(b, []func() error{func() error {
			return db.Update(func(tx *bolt.Tx) error {
				return must(tx.CreateBucketIfNotExists([]byte("counters"))).Put([]byte("n"), []byte(strconv.Itoa(tx.ID())))
			})
		}})
	})
}

//go:build cluster

package clustertest

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

func TestAKillLeavesNoStatelessThreadAndNoHalfOfAnUpload(t *testing.T) {
	onEachStore(t, func(t *testing.T, databaseURL string) {
		d := deploy(t, databaseURL)
		user := d.users(1)[0]
		server := d.gateway()
		user = user.at(server.url)
		thread := user.thread("t")
		startHanging(user, "/api")
		upload := must(net.Dial("tcp", server.address))
		defer upload.Close()
		must(fmt.Fprintf(upload, "POST %s/uploads HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: 9000000\r\n"+
			"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\nContent-Disposition: form-data; name=files; filename=a\r\n\r\n%s",
			thread, user.token, strings.Repeat("x", 100_000)))
		halves := func() int { return len(must(filepath.Glob(filepath.Join(d.data(), "users/*/threads/*/incoming*/*")))) }
		listed := func() int { return len(ask[[]json.RawMessage](user, "POST", "/api/threads/search", "{}")) }
		eventually(t, "both are under way", func() bool { return halves() == 1 && listed() == 2 })

		server.kill()
		server.start()

		eventually(t, "both are gone", func() bool { return halves() == 0 && listed() == 1 })
		user.expect(200, "DELETE", thread, "")
		server.kill()
		d.withStore(func(s *store.Store) {
			must(0, s.SettleAbandoned(t.Context())) // which the second kill may have cut short
			if used := must(s.DiskUse(t.Context(), user.user)); used != 0 {
				t.Errorf("a user with nothing uses %d bytes", used)
			}
		})
	})
}

func TestDataKeepsOnlyWhatSucceededAcrossAKill(t *testing.T) {
	onEachStore(t, func(t *testing.T, databaseURL string) {
		d := deploy(t, databaseURL)
		users := d.users(2)
		server := d.gateway()
		user, other := users[0].at(server.url), users[1].at(server.url)
		user.expect(200, "POST", ledger+"add", `{"id":"first"}`)
		user.expect(502, "POST", ledger+"add", `{"id":"failing"}`)
		user.expect(200, "POST", ledger+"add", `{"id":"second"}`)

		server.kill()
		server.start()

		own, others := ask[[]string](user, "POST", ledger+"journal", "{}"), ask[[]string](other, "POST", ledger+"journal", "{}")
		if strings.Join(own, " ") != "first second" || len(others) > 0 {
			t.Errorf("the user has %q, and another %q", own, others)
		}
	})
}

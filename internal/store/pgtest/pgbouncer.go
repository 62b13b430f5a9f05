//go:build unix

package pgtest

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Pooled starts Debian's PgBouncer in session mode, with its defaults otherwise, in front
// of a database that URL made. It returns the address to use instead.
func Pooled(t testing.TB, direct string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := shared()
	check(err)
	u, err := url.Parse(direct)
	check(err)
	_, serverPort, _ := net.SplitHostPort(u.Host)
	u.Host, err = FreeAddress()
	check(err)
	password, _ := u.User.Password()
	name := filepath.Join(s.dir, "pgbouncer"+u.Port())
	check(os.WriteFile(name+".users", fmt.Appendf(nil, "%q %q\n", u.User.Username(), password), 0o644))
	check(os.WriteFile(name+".ini", fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
pool_mode = session
auth_type = scram-sha-256
auth_file = %s.users
logfile = %[3]s.log
`, serverPort, u.Port(), name), 0o644))

	// The shell waits on a pipe, which closes however this process ends.
	shell := s.command("/bin/sh", "-c", `/usr/sbin/pgbouncer -q "$0" & read -r _; kill -KILL $!; wait`, name+".ini")
	pipe, err := shell.StdinPipe()
	check(err)
	check(shell.Start())
	t.Cleanup(func() { _, _ = pipe.Close(), shell.Wait() })
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(context.Background(), u.String())
		if err == nil {
			check(conn.Close(context.Background()))
			return u.String()
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(name + ".log")
			t.Fatalf("this test needs Debian's package pgbouncer: %v\n%s", err, log)
		}
	}
}

//go:build unix

// Package pgtest starts a real PostgreSQL for tests, from Debian's package. It listens
// on loopback, keeps its data in a temporary folder, and ends with the test's process.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Server is one PostgreSQL.
type Server struct {
	bin, dir, address, password string
	account                     *syscall.Credential // nil for our own
	// Close stops the server and deletes its data.
	Close func()
}

var shared = sync.OnceValues(func() (*Server, error) { return launch(nil) })

// URL returns the address of an empty database, on a server that the tests of a
// package share.
func URL(t testing.TB) string {
	t.Helper()
	s, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return s.Database(t)
}

// New starts a server for a test that will stop it, or that has settings of its own:
// lines of postgresql.conf.
func New(t testing.TB, settings ...string) *Server {
	t.Helper()
	s, err := launch(settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Database returns the address of a new database.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	url, err := CreateDatabase(s.AdminURL())
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Files is the server's data folder, with its tables and its write-ahead log.
func (s *Server) Files() fs.FS { return os.DirFS(filepath.Join(s.dir, "data")) }

// AdminURL is the address of the server, for its superuser and with no database.
func (s *Server) AdminURL() string { return "postgres://postgres:" + s.password + "@" + s.address }

// CreateDatabase makes a database, and an owner for it who has no other rights.
func CreateDatabase(adminURL string) (url string, err error) {
	name, password := "test_"+strings.ToLower(rand.Text()), rand.Text()
	_, address, _ := strings.Cut(adminURL, "@")
	return "postgres://" + name + ":" + password + "@" + address + "/" + name + "?sslmode=disable",
		Exec(adminURL, "create role "+name+" login password '"+password+"'", "create database "+name+" owner "+name)
}

// Exec runs statements on a connection of their own.
func Exec(url string, statements ...string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, sql := range statements {
		if _, err := conn.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// Start starts a server that was stopped, and waits until it answers.
func (s *Server) Start() error {
	err := s.run("pg_ctl", "start", "--wait", "--log", "log")
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

// Stop shuts the server down in good order.
func (s *Server) Stop() error { return s.run("pg_ctl", "stop", "--mode", "fast") }

// Crash ends the server at once, so that it must recover from its log.
func (s *Server) Crash() error { return s.run("pg_ctl", "stop", "--mode", "immediate") }

func launch(settings []string) (_ *Server, err error) {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(installed) == 0 {
		return nil, errors.New("this test needs Debian's package postgresql")
	}
	s := &Server{bin: installed[len(installed)-1], password: rand.Text()}
	if s.account, err = account(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return nil, err
	}
	if err := s.tidyAtExit(); err != nil {
		return nil, errors.Join(err, os.Remove(s.dir))
	}
	err = s.create(settings)
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// account is another user's if we are root, as whom PostgreSQL refuses to run.
func account() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("postgres")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.ParseUint(u.Uid, 10, 32)
	gid, _ := strconv.ParseUint(u.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// tidyAtExit leaves a shell waiting on a pipe, which closes however this process ends.
func (s *Server) tidyAtExit() error {
	if s.account != nil {
		if err := os.Chown(s.dir, int(s.account.Uid), int(s.account.Gid)); err != nil {
			return err
		}
	}
	shell := s.command("/bin/sh", "-c", `read -r _; "$0"/pg_ctl stop --mode immediate; rm -rf "$1"`, s.bin, s.dir)
	pipe, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	s.Close = sync.OnceFunc(func() { _, _ = pipe.Close(), shell.Wait() })
	return shell.Start()
}

func (s *Server) create(settings []string) (err error) {
	if s.address, err = FreeAddress(); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o644); err != nil {
		return err
	}
	err = s.run("initdb", "--no-sync", "--username", "postgres", "--pwfile", "password", "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale")
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(s.address)
	// Without fsync a commit outlasts any crash but the machine's.
	lines := append([]string{"listen_addresses = '127.0.0.1'", "port = " + port, "unix_socket_directories = ''", "fsync = off"}, settings...)
	return os.WriteFile(filepath.Join(s.dir, "data", "postgresql.auto.conf"), []byte(strings.Join(lines, "\n")), 0o600)
}

// FreeAddress returns a loopback address for a server that will be started again on it.
// Its port is below those that the system gives to clients, so none takes it meanwhile.
func FreeAddress() (address string, err error) {
	for range 100 {
		var random [2]byte
		_, _ = rand.Read(random[:])
		address = "127.0.0.1:" + strconv.Itoa(10000+(int(random[0])<<8|int(random[1]))%20000)
		var l net.Listener
		l, err = net.Listen("tcp", address)
		if err == nil {
			return address, l.Close()
		}
	}
	return "", err
}

func (s *Server) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=/usr/bin:/bin", "PGDATA=" + filepath.Join(s.dir, "data")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setpgid: true} // Ctrl-C must spare the shell
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	if out, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is generous, since guests may be compiled from cold on a busy machine.
const patience = 3 * time.Minute

// deployment is a working folder in which deerflow runs, with the default data folder.
type deployment struct {
	t   testing.TB
	dir string
	env []string // beyond goEnv
}

func newDeployment(t testing.TB) *deployment {
	d := &deployment{t: t, dir: t.TempDir()}
	shareCache(t, d.path(".deer-flow/cache"))
	return d
}

func (d *deployment) path(name string) string { return filepath.Join(d.dir, name) }

func (d *deployment) write(name, text string) {
	d.t.Helper()
	must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	must(d.t, os.WriteFile(d.path(name), []byte(text), 0o600))
}

func (d *deployment) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	// Not the test's own folder, whose removal would race with a build that a killed server began.
	scratch, err := os.MkdirTemp(tempDir, "tmp")
	must(d.t, err)
	cmd.Dir, cmd.Env = d.dir, slices.Concat([]string{"TMPDIR=" + scratch}, goEnv, d.env)
	cmd.Stdin = strings.NewReader("a long password\n")
	return cmd
}

// succeed runs a command and gives its standard output.
func (d *deployment) succeed(args ...string) string {
	d.t.Helper()
	var stderr bytes.Buffer
	cmd := d.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("deerflow %s: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// fail runs a command that must end with status 1 and say want.
func (d *deployment) fail(want string, args ...string) {
	d.t.Helper()
	cmd := d.command(args...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
		d.t.Errorf("deerflow %s: %v\n%s\nwant status 1 and %q", args, cmd.ProcessState, output, want)
	}
}

// signUp adds an account and gives a token for it.
func (d *deployment) signUp(email string) string {
	d.t.Helper()
	d.succeed("user", "add", email, "--password-stdin")
	return d.succeed("token", "create", email)
}

// server is a running `deerflow run`. It is the writer of its own standard error.
type server struct {
	t      testing.TB
	url    string
	cmd    *exec.Cmd
	exited chan struct{}

	mu   sync.Mutex
	log  bytes.Buffer
	read int // how much of the log await has passed
}

func (d *deployment) serve(args ...string) *server {
	d.t.Helper()
	s := &server{t: d.t, exited: make(chan struct{}), cmd: d.command(append([]string{"run", "--listen", "127.0.0.1:0"}, args...)...)}
	s.cmd.Stderr = s
	must(d.t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	d.t.Cleanup(func() {
		s.kill()
		if d.t.Failed() {
			d.t.Logf("the server's log:\n%s", s.logged())
		}
	})
	s.url = s.await(`serving on (\S+)\n`)
	return s
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *server) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// await waits for a match after the last one, and gives its last group.
func (s *server) await(pattern string) string {
	s.t.Helper()
	re, timeout := regexp.MustCompile(pattern), time.After(patience)
	for running := true; ; {
		text := s.logged()[s.read:]
		if at := re.FindStringSubmatchIndex(text); at != nil {
			s.read += at[1]
			return text[at[len(at)-2]:at[len(at)-1]]
		}
		if !running {
			s.t.Fatalf("the server never logged %q", pattern)
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-s.exited:
			running = false
		case <-timeout:
			running = false
		}
	}
}

// stop requires a clean exit after the signal.
func (s *server) stop(signal os.Signal) {
	s.t.Helper()
	must(s.t, s.cmd.Process.Signal(signal))
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Fatal("the server did not stop")
	}
	if !s.cmd.ProcessState.Success() {
		s.t.Fatalf("the server ended with %v", s.cmd.ProcessState)
	}
}

func (s *server) kill() {
	_ = s.cmd.Process.Kill()
	<-s.exited
}

// expect sends a request such as "GET /health", requires the status, and gives the body.
func (s *server) expect(status int, token, route, body string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Errorf("%s: %v", route, err)
		return ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Errorf("%s: got %d %.300s (%v), want %d", route, response.StatusCode, text, err, status)
	}
	return string(text)
}

func expectContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func expectLacks(t testing.TB, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in:\n%.2000s", part, text)
	}
}

package gateway

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// deployment is the real program, with a folder of its own and a local model server.
type deployment struct {
	t     testing.TB
	dir   string
	model *modeltest.Server
}

// deploy prepares a folder for the program. config is added to its config.yaml.
func deploy(t testing.TB, config string) *deployment {
	d := &deployment{t: t, dir: t.TempDir(), model: modeltest.New(t, modeltest.Chat)}
	config += "\n" + deployedCluster.config(t)
	writeFile(filepath.Join(d.dir, "config.yaml"), "models: ["+d.model.YAML("default")+"]\nmemory: {enabled: false}\n"+config)
	return d
}

func (d *deployment) command(args ...string) *exec.Cmd {
	cmd := exec.Command(must(guesttest.Binary()), args...)
	cmd.Dir = d.dir
	return cmd
}

// token makes an account, and returns a token for it.
func (d *deployment) token(email string) string {
	add := d.command("user", "add", email, "--password-stdin")
	add.Stdin = strings.NewReader("a long password\n")
	if out, err := add.CombinedOutput(); err != nil {
		d.t.Fatalf("user add: %v\n%s", err, out)
	}
	return string(bytes.TrimSpace(must(d.command("token", "create", email).Output())))
}

var announcement = regexp.MustCompile(`serving on (\S+)\n`)

// deployedCluster does nothing unless the build tag "cluster" has replaced it.
var deployedCluster = struct {
	config func(testing.TB) string
	serve  func(d *deployment, bundles ...string) (url string, kill func())
}{func(testing.TB) string { return "" }, (*deployment).serveAlone}

// serve starts the server. kill ends it as a crash would.
func (d *deployment) serve(bundles ...string) (url string, kill func()) {
	return deployedCluster.serve(d, bundles...)
}

func (d *deployment) serveAlone(bundles ...string) (url string, kill func()) {
	var log logBuffer
	cmd := d.command(append([]string{"run", "--listen", "127.0.0.1:0"}, bundles...)...)
	cmd.Stderr = &log
	must(0, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if d.t.Failed() {
			d.t.Log(log.String())
		}
	})
	d.t.Cleanup(kill)
	eventually(d.t, "the server listens", func() bool { return announcement.MatchString(log.String()) })
	return announcement.FindStringSubmatch(log.String())[1], kill
}

func TestAKilledServerLeavesTheRunInterruptedAndTheThreadWhole(t *testing.T) {
	d := deploy(t, "")
	token := "Bearer " + d.token("owner@example.com")
	url, kill := d.serve()
	c := newClient(t, url).with("Authorization", token)
	thread := c.thread("t")
	d.model.Push(modeltest.Say("first answer"), modeltest.Reply{Text: "half of", Hold: make(chan struct{})}, modeltest.Say("second answer"))
	c.post(thread+"/runs/wait", say("first")).is(200)
	events := c.stream("POST", thread+"/runs/stream", say("second", streamTokens))
	seen := events.until("messages")

	kill()

	c.base, _ = d.serve()
	c.get(thread+"/runs").is(200, "*.status", `["interrupted","success"]`)
	c.get(thread).is(200, "status", "idle", "values.messages.*.content", `["first","first answer","second"]`)
	equal(t, names(c.with("Last-Event-ID", seen.id).stream("GET", events.run+"/stream", "").rest()), "gap")
	c.post(thread+"/runs/wait", say("go on")).is(200, "messages.*.content", `["first","first answer","second","go on","second answer"]`)
}

// A proxy such as nginx gives up on an answer if it can't send the rest of the request, and so do some clients.
func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	d := deploy(t, "uploads: {max_total_size: 1000000, max_file_size: 1000000}")
	token := "Bearer " + d.token("owner@example.com")
	url, _ := d.serve()
	thread := newClient(t, url).with("Authorization", token).thread("t")
	body := strings.Repeat("x", 16<<20) // more than the sockets' buffers hold
	for _, connection := range []string{"close", "keep-alive"} {
		for _, c := range []struct{ path, token, want string }{
			{thread + "/uploads", token, "413"},
			{thread + "/uploads", "Bearer expired", "401"},
			{"/api/threads/deleted/uploads", token, "404"},
		} {
			got := raw(url, fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nConnection: %s\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n%s",
				c.path, connection, c.token, len(body), body))
			if !strings.HasPrefix(got, c.want+" {") {
				t.Errorf("%s, with Connection: %s: want %s, got %.200s", c.path, connection, c.want, got)
			}
		}
	}
}

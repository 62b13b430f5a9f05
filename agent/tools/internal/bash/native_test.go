//go:build bubblewrap

package bash

import (
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
)

func TestBubblewrap(t *testing.T) {
	r := open(t, Options{Provider: Bubblewrap, Timeout: time.Minute}, smallQuota)
	testContainment(t, r)
	t.Run("the system is read-only", func(t *testing.T) {
		if got := r.run(t, "system", "for d in / /usr /etc /dev /mnt /mnt/skills /tmp ~; do [ -w $d ] && echo $d; done; ls /home /root /etc/shadow 2>/dev/null; :").Text; got != "/tmp\n/mnt/user-data/workspace\n" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("real programs run", func(t *testing.T) {
		r.expect(t, "python", `python3 -c 'open("/mnt/user-data/outputs/n", "w").write(str(6 * 7))'`, "(no output)")
		wantFile(t, filepath.Join(r.folder("python"), "outputs", "n"), "42")
	})
	t.Run("no host path shows", func(t *testing.T) {
		if text := r.expect(t, "paths", "grep mnt /proc/self/mountinfo; cat /proc/1/cmdline", "/mnt/user-data").Text; strings.Contains(text, r.common.DataDir) {
			t.Error(text)
		}
	})
	t.Run("memory is limited in all", func(t *testing.T) {
		r.provider.(*bubblewrap).bounds.memory = 64 << 20
		r.expect(t, "memory", `for i in 1 2 3 4; do python3 -c 'import time; b = b"x" * (30 << 20); time.sleep(20)' & done; wait`, "memory limit of 64 MiB")
	})
}

func TestBubblewrapHasANetworkOnlyIfGranted(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	command := fmt.Sprintf("echo > /dev/tcp/127.0.0.1/%d && echo reached", listener.Addr().(*net.TCPAddr).Port)
	open(t, Options{Provider: Bubblewrap}).expect(t, "t", command, "Connection refused", "Exit Code: 1")
	open(t, Options{Provider: Bubblewrap, Network: true}).expect(t, "t", command, "reached")
}

func TestNoProcessOutlivesItsCall(t *testing.T) {
	const ticker = `bash -c 'for i in {1..500}; do echo >> ticks; sleep 0.02; done' & until [ -s ticks ]; do sleep 0.01; done; echo begun`
	// Under host, a process can leave its group.
	for provider, detach := range map[string]string{Bubblewrap: "setsid nohup ", Host: ""} {
		r := open(t, Options{Provider: provider, Timeout: 3 * time.Second})
		for thread, c := range map[string]struct{ rest, want string }{
			"ended": {"; read x", "Exit Code: 1"},
			"late":  {"; trap '' TERM; sleep 20", "time limit of 3 seconds"},
		} {
			r.expect(t, thread, detach+ticker+c.rest, "begun", c.want)
			time.Sleep(100 * time.Millisecond)
			before := sizeOf(t, r.folder(thread))
			time.Sleep(300 * time.Millisecond)
			if sizeOf(t, r.folder(thread)) != before {
				t.Errorf("%s, %s: a process is still writing", provider, thread)
			}
		}
	}
}

func TestHostWarnsAndKeepsTheModelsPaths(t *testing.T) {
	t.Setenv("SERVER_KEY", "of the server")
	var log strings.Builder
	r := open(t, Options{Provider: Host}, func(o *builtin.Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	if !strings.Contains(log.String(), "level=WARN") || !strings.Contains(log.String(), "no sandbox") {
		t.Errorf("the log has %q", log.String())
	}
	got := r.run(t, "t", `pwd; cp /mnt/skills/demo/SKILL.md /mnt/user-data/outputs/; ls -d /mnt/skills/*; echo "[$SERVER_KEY]"`).Text
	if want := "/mnt/user-data/workspace\n/mnt/skills/demo\n/mnt/skills/off\n[]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantFile(t, filepath.Join(r.folder("t"), "outputs", "SKILL.md"), "A skill.\n")
}

func TestNativeCommandsAreSharedAmongUsers(t *testing.T) {
	r := open(t, Options{Provider: Host})
	testSleepersStopNobody(t, r)
	if asleep, _ := filepath.Glob(filepath.Join(filesOf(r.common.DataDir, agent.ThreadKey{UserID: "first", ThreadID: "sleep"}).HostDir(), "workspace", "*")); len(asleep) == 64 {
		t.Error("one user ran all 64 commands at once")
	}
	r = open(t, Options{Provider: Bubblewrap}, budgetOf(128<<20))
	r.expect(t, "memory", `python3 -c 'import time; b = b"x" * (150 << 20); time.sleep(20)'`, "the server has no room for")
	r.expect(t, "memory", `python3 -c 'import time; b = b"x" * (40 << 20); time.sleep(0.2); print("fits")'`, "fits")
}

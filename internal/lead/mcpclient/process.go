package mcpclient

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

// exitGrace is how long a server has to exit once its input is closed, and again after SIGTERM.
const exitGrace = 2 * time.Second

// inherited are the only variables that a server gets unasked. The others may be the models' keys.
var inherited = []string{
	"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

// process is a stdio server's program.
type process struct {
	cmd    *exec.Cmd
	stderr tail
	// noise is what the program has written on standard output besides messages.
	noise tail
}

func newProcess(config extensions.Connection, dir string) *process {
	p := &process{cmd: exec.Command(config.Command, config.Args...)}
	p.cmd.Dir, p.cmd.Stderr, p.cmd.Env = dir, &p.stderr, []string{}
	p.cmd.WaitDelay = exitGrace / 4 // a child of the server's may keep standard error open
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	for name, value := range config.Env {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	p.isolate()
	return p
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}

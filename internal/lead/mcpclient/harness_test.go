package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

// site is a pool that reads a real extensions_config.json.
type site struct {
	*testing.T
	*Pool
	dir string

	logMu sync.Mutex
	log   strings.Builder
}

type object = map[string]any

func newSite(t *testing.T, servers object) *site {
	s := &site{T: t, dir: t.TempDir()}
	s.configure(servers)
	file := extensions.Open(filepath.Join(s.dir, extensions.FileName))
	s.Pool = New(Options{
		Dir: s.dir, Logger: slog.New(slog.NewTextHandler(s, nil)), startWait: time.Minute,
		Files: func(agent.ThreadKey) threadfiles.Thread { return s.files() },
		Servers: func() ([]extensions.Connection, error) {
			return file.Connections(func(name string) (string, bool) {
				value, ok := map[string]string{"TOKEN": "open-sesame", "BEARER": "Bearer open-sesame"}[name]
				return value, ok
			})
		},
	})
	t.Cleanup(s.Close)
	return s
}

func (s *site) files() threadfiles.Thread { return threadfiles.Store{Dir: s.dir}.Of("user", "thread") }

func (s *site) Write(p []byte) (int, error) {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	return s.log.Write(p)
}

func (s *site) logged() string {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	return s.log.String()
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) configure(servers object) {
	text, err := json.Marshal(object{"mcpServers": servers})
	s.ok(cmp.Or(err, os.WriteFile(filepath.Join(s.dir, extensions.FileName), text, 0o600)))
}

func (s *site) tools() []agent.Tool {
	tools, _, err := s.Tools(s.Context())
	s.ok(err)
	return tools
}

func (s *site) has(name string) bool {
	return slices.ContainsFunc(s.tools(), func(t agent.Tool) bool { return t.Name == name })
}

// caller is a model that makes one call.
type caller agent.ToolCall

func (c caller) Generate(_ context.Context, req agent.Request, _ func(agent.Delta)) (agent.Message, error) {
	if len(req.Messages) > 1 {
		return agent.Message{Text: "done"}, nil
	}
	return agent.Message{ToolCalls: []agent.ToolCall{agent.ToolCall(c)}}, nil
}

// try has an agent with the given tools make a call, and returns the text of its result.
func (s *site) try(ctx context.Context, tools []agent.Tool, name, args string) (string, error) {
	a, err := agent.New(agent.Config{Model: caller{Name: name, Args: []byte(args)}, Tools: tools, Logger: s.options.Logger})
	s.ok(err)
	last, err := a.Run(ctx, agent.Input{Messages: []agent.Message{agent.Human("go")}}, nil)
	result := last.State.Messages[2]
	if result.IsError != strings.HasPrefix(result.Text, "Error") {
		s.Errorf("IsError is %v for %q", result.IsError, result.Text)
	}
	return result.Text, err
}

func (s *site) call(name, args string) string {
	s.Helper()
	text, err := s.try(s.Context(), s.tools(), name, args)
	s.ok(err)
	return text
}

func (s *site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is missing from %.2000q; the log:\n%s", part, text, s.logged())
		}
	}
}

func (s *site) lacks(text, part string) {
	s.Helper()
	if strings.Contains(text, part) {
		s.Errorf("%q should not be in %.2000q", part, text)
	}
}

func (s *site) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("never: %s; the log:\n%s", what, s.logged())
		}
	}
}

// saved returns the content of the file that a result names.
func (s *site) saved(result string) string {
	s.Helper()
	_, path, _ := strings.Cut(result, "saved as "+threadfiles.Mount)
	path, _, _ = strings.Cut(path, "]")
	data, err := os.ReadFile(s.files().HostDir() + path)
	s.ok(err)
	return string(data)
}

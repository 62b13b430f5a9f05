package deerflow_test

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OPENAI_") || strings.HasPrefix(name, "ANTHROPIC_") {
			os.Unsetenv(name)
		}
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// site is a folder with a configuration, and the server of its model.
type site struct {
	*testing.T
	dir   string
	model *modeltest.Server
}

// newSite configures one model and no memory.
func newSite(t *testing.T, replies ...modeltest.Reply) site {
	s := site{t, t.TempDir(), modeltest.New(t, modeltest.Chat, replies...)}
	s.configure("memory: {enabled: false}")
	s.ok(os.Mkdir(filepath.Join(s.dir, "data"), 0o700))
	_ = os.Symlink(guesttest.CacheDir(t), filepath.Join(s.dir, "data", "cache")) // only saves time
	return s
}

func (s site) configure(sections string) {
	s.write("config.yaml", "models: ["+s.model.YAML("default")+"]\n"+sections)
}

func (s site) write(name, text string) string {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	s.ok(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s site) options(o deerflow.Options) deerflow.Options {
	o.ConfigFile, o.DataDir = filepath.Join(s.dir, "config.yaml"), filepath.Join(s.dir, "data")
	return o
}

func (s site) open(o deerflow.Options, defaults ...deerflow.CallOption) *deerflow.Client {
	s.Helper()
	client, err := deerflow.New(s.Context(), s.options(o), defaults...)
	s.ok(err)
	s.Cleanup(func() { s.ok(client.Close()) })
	return client
}

// ask runs a turn that the model answers at once, and returns what it was sent.
func (s site) ask(client *deerflow.Client, message string, options ...deerflow.CallOption) modeltest.Request {
	s.Helper()
	s.model.Push(modeltest.Say("ok"))
	_, err := client.Chat(s.Context(), message, options...)
	s.ok(err)
	return s.lastRequest()
}

func (s site) lastRequest() modeltest.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func (s site) collect(stream iter.Seq2[deerflow.Event, error]) (events []deerflow.Event) {
	s.Helper()
	for event, err := range stream {
		s.ok(err)
		events = append(events, event)
	}
	return events
}

func (s site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) equal(what string, got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func (s site) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("got the error %v, want %v", err, want)
	}
}

func (s site) contains(text any, part string, want bool) {
	s.Helper()
	if strings.Contains(fmt.Sprint(text), part) != want {
		s.Errorf("want contains(%q) = %v, in: %v", part, want, text)
	}
}

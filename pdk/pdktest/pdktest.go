//go:build !wasip1

// Package pdktest runs a plugin's handlers in an ordinary Go test, with no
// WebAssembly. They talk to the server's own host functions, so scopes,
// transactions, quotas, grants and secrets behave as they will in production.
//
//	host := pdktest.New(t, plugin, pdktest.Options{})
//	var got count
//	err := host.As("owner").Action("add", note{Text: "milk"}, &got)
//
// What only the sandbox does is missing: variables keep their values between
// calls, memory is not limited, and a handler that never returns is not stopped.
// Nor is the declaration held to all of the host's rules, or input to a schema given by
// WithSchema. "deerflow plugin validate" and "deerflow plugin call" do all that.
package pdktest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Options are the operator's side of a test.
type Options struct {
	// Config is the plugin's private config. Handlers run whatever "enabled" says.
	Config map[string]any
	// Grant is what the plugin is given. The default is nothing.
	Grant hostfuncs.Grant
	// HTTP answers every request that the grant allows, with secrets filled in.
	// Nothing reaches the network. An http.ServeMux can match on the host.
	HTTP http.Handler
	// UserData and Skills are the folders that pdk.Call.Path gives to a tool for
	// /mnt/user-data and /mnt/skills. A call that changes one without the right
	// to fails when it returns, not at the write.
	UserData, Skills string
	// Timeout is the time allowed to a call. The default is 30 seconds.
	Timeout time.Duration
	// StorageQuota is the size allowed to a scope, in bytes. The default is 64 MiB.
	StorageQuota int64
	// MaxJobs and DailyRuns are the limits on each user's jobs and runs. The defaults are a server's.
	MaxJobs, DailyRuns int
	// Now, if set, is the time on the host's clock, which then moves only in [Host.Wait].
	Now time.Time
	// Model gives the text of the model's reply, which is JSON if the request has a schema.
	Model func(pdk.ModelRequest) (string, error)
}

// Host is an installed plugin, with storage that starts empty. It is safe for concurrent use.
type Host struct {
	options     Options
	declaration json.RawMessage
	allowed     hostfuncs.Permissions
	funcs       *hostfuncs.Host
	invoke      host.Invoke
	log         syncedText
	store       hostfuncs.Store
	server      standin.Server
	plugin      standin.Plugin

	mu        sync.Mutex
	presented map[[2]string][]string // by user and thread

	dir        string // holds the folders of calls
	calls      atomic.Int64
	installTop string                // Install's folder, if it asked for /data
	turn       sync.Mutex            // guards that folder
	setUp      func(host.Conn) error // runs Install again, if it wrote there
}

// New is Install for a plugin that should load: it ends the test if not.
func New(t testing.TB, plugin pdk.Plugin, options Options) *Host {
	t.Helper()
	h, err := Install(t, plugin, options)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// Install installs the plugin. Its log goes to the test's.
func Install(t testing.TB, plugin pdk.Plugin, options Options) (*Host, error) {
	if options.Config == nil {
		options.Config = map[string]any{}
	}
	options.Timeout = cmp.Or(options.Timeout, 30*time.Second)
	input, err := json.Marshal(map[string]any{"api_version": 1, "config": options.Config})
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	h := &Host{options: options, dir: t.TempDir(), store: hostfuncs.NewMemoryStore(), presented: map[[2]string][]string{}}
	if err := h.install(plugin, input); err != nil {
		return nil, fmt.Errorf("install: %w", err)
	}
	declared, err := readDeclaration(h.declaration)
	if err != nil {
		return nil, err
	}
	if err := options.Grant.Validate(); err != nil {
		return nil, fmt.Errorf("grant: %w", err)
	}
	h.server.Reset(options.Now, h.askModel)
	config := declared.HostConfig()
	config.Store, config.Services, config.MaxJobs, config.DailyRuns = h.store, h.server.Services(), options.MaxJobs, options.DailyRuns
	config.Grant, config.StorageQuota, config.Transport = options.Grant, options.StorageQuota, canned{options.HTTP}
	config.Logger = slog.New(slog.NewTextHandler(io.MultiWriter(&h.log, t.Output()), &slog.HandlerOptions{Level: slog.LevelDebug}))
	h.allowed, h.funcs = options.Grant.Allowed(config.Permissions), hostfuncs.NewHost(config)
	h.plugin = standin.Plugin{Contribution: declared, Grant: options.Grant, Records: h.funcs.Records, RunDue: h.runDue}
	return h, nil
}

func (h *Host) install(plugin pdk.Plugin, input []byte) (err error) {
	scratch := &ownFolders{top: filepath.Join(h.dir, "install")}
	h.declaration, h.invoke, err = host.Install(scratch.conn(), plugin, input)
	if scratch.used {
		h.installTop = scratch.top
	}
	if written, _ := os.ReadDir(filepath.Join(scratch.top, "data")); len(written) > 0 {
		h.setUp = func(conn host.Conn) error {
			_, _, err := host.Install(conn, plugin, input)
			return err
		}
	}
	return errors.Join(err, scratch.err, os.RemoveAll(scratch.top))
}

// enforced are the rules without which a handler could not be called as a server calls it.
// Many of the others need the bundle's files.
var enforced = []string{"declaration-format", "bundle-size", "permissions", "hook-declaration", "job-declaration", "webhook-declaration", "data-version"}

func readDeclaration(text []byte) (*bundle.Contribution, error) {
	b, err := bundle.Files{"plugin.wasm": []byte("\x00asm")}.Open()
	if err != nil {
		return nil, err
	}
	declared, problems := b.Check(text, nil, func(string) error { return nil })
	for _, p := range problems {
		if slices.Contains(enforced, p.Rule) {
			return nil, p
		}
	}
	return declared, nil
}

// Declaration is the JSON that the plugin gives the host, with its tools' schemas.
func (h *Host) Declaration() json.RawMessage { return h.declaration }

// Log is what the operator would have seen so far: the plugin's log, and its denials.
func (h *Host) Log() string {
	h.log.mu.Lock()
	defer h.log.mu.Unlock()
	return h.log.text.String()
}

type syncedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *syncedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const (
	concurrentRuns = 500
	memoryTarget   = 500 // MiB
)

// measureMemory has the conversation 500 times at once over HTTP, with the real
// binary and a sandboxed plugin's tool. The model holds each last reply open until
// all have reached it, so that all are at their largest together.
func measureMemory(ctx context.Context, modelURL, dir string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	config := filepath.Join(dir, "config.yaml")
	text := fmt.Sprintf("models: [{name: bench, use: openai, model: test-model, base_url: %q, api_key: %s}]\n"+
		"memory: {enabled: false}\nserver: {max_runs_per_user: %d}\n", modelURL, modeltest.Key, concurrentRuns)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return false, err
	}
	deerflow := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, *binary, append(args, "--data-dir", filepath.Join(dir, "data"))...)
		cmd.Env, cmd.Stdin = []string{}, strings.NewReader("a password for the benchmark")
		return cmd
	}
	if out, err := deerflow("user", "add", "admin@example.com", "--admin", "--password-stdin").CombinedOutput(); err != nil {
		return false, fmt.Errorf("user add: %w: %s", err, out)
	}
	token, err := deerflow("token", "create", "admin@example.com").Output()
	if err != nil {
		return false, fmt.Errorf("token create: %w", err)
	}

	server := deerflow("run", *plugin, "--config", config, "--listen", "127.0.0.1:0")
	url, err := startServer(server)
	if err != nil {
		return false, err
	}
	defer func() {
		_ = server.Process.Signal(syscall.SIGTERM) // fails only if it has exited
		_ = server.Wait()
	}()
	status := fmt.Sprintf("/proc/%d/status", server.Process.Pid)
	idle, err := procValue(status, "VmRSS")
	if err != nil {
		return false, err
	}

	start := time.Now()
	runs, runsCtx := errgroup.WithContext(ctx)
	for i := range concurrentRuns {
		runs.Go(func() error {
			return streamRun(runsCtx, url, strings.TrimSpace(string(token)), fmt.Sprint("thread-", i))
		})
	}
	if err := runs.Wait(); err != nil {
		return false, err
	}
	peak, err := procValue(status, "VmHWM")
	if err != nil {
		return false, err
	}
	fmt.Printf("Resident memory of deerflow run, for %d concurrent streaming runs of %d steps (%.0f s)\n", concurrentRuns, steps, time.Since(start).Seconds())
	fmt.Printf("  before %d MiB, peak %d MiB\n  target: a peak within %d MiB\n", idle>>10, peak>>10, memoryTarget)
	return peak <= memoryTarget<<10, nil
}

// startServer returns the address that the server announces.
func startServer(server *exec.Cmd) (string, error) {
	stderr, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	var log strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "is serving on "); ok {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return url, nil
		}
		fmt.Fprintln(&log, lines.Text())
	}
	return "", errors.Join(server.Wait(), fmt.Errorf("the server did not start:\n%s", &log))
}

// streamRun reads a run's events, in the modes that the LangGraph web client asks for.
func streamRun(ctx context.Context, url, token, thread string) error {
	post := func(path, body string) (*http.Response, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/api"+path, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		return http.DefaultClient.Do(req)
	}
	res, err := post("/threads", fmt.Sprintf(`{"thread_id":%q}`, thread))
	if err != nil {
		return err
	}
	res.Body.Close()
	res, err = post("/threads/"+thread+"/runs/stream", fmt.Sprintf(
		`{"assistant_id":"lead_agent","stream_mode":["values","messages-tuple"],"input":{"messages":[{"role":"user","content":%q}]}}`,
		fmt.Sprintf(question, steps, concurrentRuns)))
	if err != nil {
		return err
	}
	defer res.Body.Close()
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, 1<<20)
	answered, ended, last := false, false, []byte{}
	for lines.Scan() {
		line := lines.Bytes()
		answered = answered || bytes.Contains(line, []byte(answer))
		ended = ended || string(line) == "event: end"
		if len(line) > 40 {
			last = append(last[:0], line[max(0, len(line)-1500):]...)
		}
	}
	if !answered || !ended {
		return errors.Join(lines.Err(), fmt.Errorf("%s did not finish: HTTP %d, ending in %s", thread, res.StatusCode, last))
	}
	return nil
}

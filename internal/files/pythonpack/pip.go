package pythonpack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// pipCommands are the ways to start pip whose programs are on the PATH.
func pipCommands() [][]string {
	all := [][]string{{"pip3"}, {"pip"}, {"python3", "-m", "pip"}, {"python", "-m", "pip"}, {"py", "-m", "pip"}}
	return slices.DeleteFunc(all, func(command []string) bool {
		_, err := exec.LookPath(command[0])
		return err != nil
	})
}

// findPip tries each, since a Python may have no pip and a version manager's shim may lead nowhere.
func findPip(ctx context.Context, dir string) ([]string, error) {
	for _, command := range pipCommands() {
		if _, err := runPip(ctx, command, dir, "--version"); err == nil || ctx.Err() != nil {
			return command, ctx.Err()
		}
	}
	return nil, errNoPip
}

// runPip runs in dir, which has no modules for "python -m" to pick up, and keeps pip's partial files there.
func runPip(ctx context.Context, command []string, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], args)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(), "TMPDIR="+dir, "PIP_REQUIRE_VIRTUALENV=false", "PIP_NO_INPUT=true", "PIP_DISABLE_PIP_VERSION_CHECK=true")
	return cmd.CombinedOutput()
}

// fetch has the machine's pip download the wheels, from whatever index and through whatever proxy
// it is set to use, and gives the folder in dir that has them. pip builds and runs nothing of a wheel.
func (p pins) fetch(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	var requirements strings.Builder
	for _, w := range p.all() {
		name, version := distribution(w.file)
		fmt.Fprintf(&requirements, "%s==%s --hash=sha256:%s\n", name, version, w.sha256)
	}
	if err := create(filepath.Join(dir, "requirements.txt"), strings.NewReader(requirements.String())); err != nil {
		return "", err
	}
	pip, err := findPip(ctx, dir)
	if err != nil {
		return "", err
	}
	output, err := runPip(ctx, pip, dir, "download", "--quiet", "--no-cache-dir", "--retries", "2",
		"--only-binary", ":all:", "--no-deps", "--python-version", Version, "--platform", "any",
		"--require-hashes", "--requirement", "requirements.txt", "--dest", "fetched")
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("%w (%w):\n%s", errPipFailed, err, lastLines(string(output), 8))
	}
	wheels := filepath.Join(dir, "fetched")
	if err := p.check(os.DirFS(wheels)); err != nil {
		return "", fmt.Errorf("%w: %w", errPipFailed, err)
	}
	return wheels, nil
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Package guestbuild turns a plugin's source folder into a bundle.
package guestbuild

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Go compiles the main package in dir to a WASI reactor at out. The same source
// and toolchain give the same bytes, so the compile cache hits across builds.
// Any flags go to `go build`, and override ours.
func Go(ctx context.Context, dir, out string, flags ...string) error {
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	ours := []string{"build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", out}
	cmd := exec.CommandContext(ctx, "go", slices.Concat(ours, flags, []string{"."})...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build in %s: %w\n%s", dir, err, bytes.TrimSpace(output))
	}
	return nil
}

//go:build linux

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime"
)

const hooksTarget = 1.5

// measureHooks compares a step that has three sandboxed hooks with one that has none.
func measureHooks(ctx context.Context, modelURL, dir string) (bool, error) {
	plain, err := openLead(modelURL, dir)
	if err != nil {
		return false, err
	}
	defer plain.store.Close()
	var calls atomic.Int64
	registry, err := runtime.New(runtime.Options{
		CacheDir: filepath.Join(".cache", "compiled"), Storage: plain.store.PluginStorage(), Logger: plain.config.Logger,
		Observe: func(_ runtime.Call, _ time.Duration, err error) {
			if err == nil {
				calls.Add(1)
			}
		},
	})
	if err != nil {
		return false, err
	}
	defer registry.Close()
	if _, err := registry.Load(ctx, []runtime.Source{{Path: *idleHooks, GrantAsked: true, RequireHooks: true}}); err != nil {
		return false, err
	}
	hooked := *plain
	hooked.hooks = hooksOf(registry, plain.store, plain.config.Logger)

	ratios, err := compare([]contender{
		{"deerflow, no hooks", plain.timed(ctx, "plain")},
		{"deerflow, three idle hooks", func(n int) (time.Duration, error) {
			calls.Store(0)
			used, err := hooked.timed(ctx, "hooked")(n)
			if want := int64(n * (3*steps + 1)); err == nil && calls.Load() != want {
				err = fmt.Errorf("%d hooks ran, not %d", calls.Load(), want)
			}
			return used, err
		}},
	})
	if err != nil {
		return false, err
	}
	fmt.Printf("  target: a step with the hooks takes at most %v times one with none\n", hooksTarget)
	return ratios[1] <= hooksTarget, nil
}

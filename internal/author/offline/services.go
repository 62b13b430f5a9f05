package offline

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// SecretVariable names the environment variable that stands for a user's secret where there is no card to give it on.
func SecretVariable(name string) string { return "DEERFLOW_SECRET_" + strings.ToUpper(name) }

func userSecret(_ context.Context, _ hostfuncs.Caller, name string, _ hostfuncs.UserSecret) (string, error) {
	if value := strings.TrimSpace(os.Getenv(SecretVariable(name))); value != "" {
		return value, nil
	}
	return "", hostfuncs.Errorf(hostfuncs.ErrNotFound, "with no server, the secret %s is read from the variable %s, which is not set", name, SecretVariable(name))
}

// ServerOnly gives the part of what a plugin asks for that only a server provides.
func ServerOnly(asked hostfuncs.Permissions) hostfuncs.Permissions {
	return hostfuncs.Permissions{Hooks: asked.Hooks, Webhooks: asked.Webhooks, Model: asked.Model, Threads: asked.Threads}
}

// recheck bounds how long RunJobs misses a job that another process has scheduled, or one that fell due while the machine slept.
const recheck = time.Minute

// RunJobs runs one user's jobs as they fall due, until ctx ends. Send on wake after each call, which may have scheduled one.
func RunJobs(ctx context.Context, registry *runtime.Registry, userID string, wake <-chan struct{}, logger *slog.Logger) {
	for ctx.Err() == nil {
		wait := recheck
		for _, plugin := range registry.Plugins() {
			if c := plugin.Contribution(); c.Enabled && plugin.Allowed().Jobs {
				left, err := runNextJob(ctx, registry, plugin, userID)
				if err != nil && ctx.Err() == nil {
					logger.Warn("a job could not be run", "plugin", c.Namespace, "error", err)
				}
				wait = min(wait, left)
			}
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(wait):
		}
	}
}

// runNextJob runs the plugin's first job if it is due, and says how soon to look again.
func runNextJob(ctx context.Context, registry *runtime.Registry, plugin *runtime.Plugin, userID string) (time.Duration, error) {
	key, due, err := plugin.Records(userID).Next(ctx)
	if err != nil || key == "" {
		return recheck, err
	}
	if left := time.Until(due); left > 0 {
		return left, nil
	}
	err = registry.RunDue(ctx, plugin.Contribution().Namespace, userID, key)
	if _, backsOff := errors.AsType[*hostfuncs.JobFailure](err); err != nil && !backsOff {
		return recheck, err
	}
	// The pause keeps a job that schedules itself without end from taking a whole core.
	return 100 * time.Millisecond, nil
}

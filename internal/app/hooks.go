package app

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// hooksGrace is how long closing waits for after_run hooks. A command ends as soon as its run has.
const hooksGrace = 10 * time.Second

func (a *App) newHooks() *hooks.Hooks {
	return &hooks.Hooks{Registry: a.Registry, SwitchedOff: a.Store.SwitchedOff, Folders: a.folders, Logger: a.Logger}
}

func (a *App) closeHooks() {
	ctx, cancel := context.WithTimeout(context.Background(), hooksGrace)
	defer cancel()
	a.hooks.Close(ctx)
}

// folders are what a plugin with the files grant sees in a thread, or with an empty ThreadID outside any.
func (a *App) folders(thread agent.ThreadKey) hostfuncs.Folders {
	folders := hostfuncs.Folders{Skills: a.Config.SkillsDir, HiddenSkills: a.Skills.Hidden}
	if thread.ThreadID != "" {
		files := a.Files.Of(thread.UserID, thread.ThreadID)
		folders.UserData, folders.Quota = files.HostDir(), files.Quota()
	}
	return folders
}

// lendFiles gives a thread's folders outside a run. What is written under the context counts toward the user's disk.
func (a *App) lendFiles(ctx context.Context, thread agent.ThreadKey) (_ context.Context, _ hostfuncs.Folders, release func()) {
	if thread.ThreadID == "" {
		return ctx, a.folders(thread), func() {}
	}
	disk := a.Store.ClaimDisk(thread)
	return diskroom.With(ctx, disk.TakeAfresh), a.folders(thread), func() { _ = disk.Close() } // a sweep settles what this can't
}

// switchedOff lists the namespaces of the plugins that a user has switched off, in order.
func (a *App) switchedOff(ctx context.Context, userID string) ([]string, error) {
	off, err := a.hooks.Off(ctx, userID)
	return slices.Sorted(maps.Keys(off)), err
}

// callAfterRun has the after_run hooks called when a run has ended, if there were any as it began.
func (a *App) callAfterRun(req *runs.Request) {
	if !a.hooks.HasAfterRun() {
		return
	}
	turn, temporary := new(hooks.Turn), req.Temporary
	req.Follow = turn.Follow
	req.Ended = func(ctx context.Context, run record.Run, last agent.Checkpoint) {
		ending := hooks.Ending{Thread: agent.ThreadKey{UserID: run.UserID, ThreadID: run.ThreadID}, RunID: run.ID, Status: string(run.Status), Turn: turn}
		if run.Status == record.RunSuccess && len(last.Interrupts) > 0 {
			ending.Status = string(record.RunInterrupted)
		}
		if !temporary { // whose folder has been deleted, and must not be made again
			ending.Files = func(ctx context.Context) (context.Context, hostfuncs.Folders, func()) {
				return a.lendFiles(ctx, ending.Thread)
			}
		}
		a.hooks.AfterRun(ctx, ending)
	}
}

package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// PluginTask is what a command needs of the process that holds the store. Gateways
// that share a database pass Reload and Report to each other under these names.
type PluginTask string

const (
	// TaskReload has every server read its own configuration and bundles again, and report.
	TaskReload PluginTask = "plugins.reload"
	// TaskReport has every server say how its plugins stand.
	TaskReport PluginTask = "plugins.states"
	// TaskTenure says what data a namespace holds, and whose.
	TaskTenure PluginTask = "plugins.tenure"
	// TaskAdopt gives a namespace's data to the claimant.
	TaskAdopt PluginTask = "plugins.adopt"
	// TaskEnd ends the jobs and webhooks of a plugin that has been removed, and keeps its data.
	TaskEnd PluginTask = "plugins.end"
	// TaskPurge deletes a namespace's data, once no server has a plugin that could write more.
	TaskPurge PluginTask = "plugins.purge"

	// taskRetire is TaskReload that also waits for the calls on the versions that it dropped.
	taskRetire PluginTask = "plugins.retire"
)

// peerPatience leaves another gateway the time to compile what it reloads.
const peerPatience = 5 * time.Minute

// PluginRequest is a task and its arguments.
type PluginRequest struct {
	Task      PluginTask         `json:"task"`
	Namespace string             `json:"namespace,omitempty"`
	Claimant  record.PluginOwner `json:"claimant"`
}

// PluginReply has a report from each server, or a namespace's tenure before the task.
type PluginReply struct {
	Servers []ServerReport `json:"servers,omitempty"`
	Tenure  Tenure         `json:"tenure"`
	// Data answers TaskTenure.
	Data StoredData `json:"data"`
}

// ServerReport is how one server's plugins stand.
type ServerReport struct {
	// Server names the machine and the process.
	Server  string        `json:"server"`
	Plugins []PluginState `json:"plugins,omitempty"`
	// Failure is why a reload changed nothing.
	Failure string `json:"failure,omitempty"`
}

// ErrNoDatabase means that no server has run on a data folder yet.
var ErrNoDatabase = errors.New("there is no database")

// PluginAdmin carries out tasks.
type PluginAdmin struct {
	Store *store.Store
	// App is the server in this process, or nil.
	App *App
}

// Do carries out one.
func (p PluginAdmin) Do(ctx context.Context, r PluginRequest) (reply PluginReply, err error) {
	if r.Task == TaskReload || r.Task == TaskReport {
		reply.Servers, err = p.askServers(ctx, r.Task)
		return reply, err
	}
	if reply.Tenure, err = TenureOf(ctx, p.Store, r.Namespace, r.Claimant); err != nil {
		return reply, err
	}
	switch r.Task {
	case TaskTenure:
		reply.Data, err = storedData(ctx, p.Store, r.Namespace)
	case TaskEnd:
		err = endRemoved(ctx, p.Store, r.Namespace)
	case TaskAdopt:
		err = p.Store.SetPluginOwner(ctx, r.Namespace, r.Claimant)
	case TaskPurge:
		err = p.purge(ctx, r.Namespace)
	default:
		err = fmt.Errorf("the running server has no task %q; use the same version of deerflow for both", r.Task)
	}
	return reply, err
}

func (p PluginAdmin) purge(ctx context.Context, namespace string) error {
	servers, err := p.askServers(ctx, taskRetire)
	if err != nil {
		return err
	}
	for _, s := range servers {
		at := slices.IndexFunc(s.Plugins, func(state PluginState) bool { return state.Namespace == namespace })
		if at >= 0 && s.Failure != "" {
			return fmt.Errorf("the server (%s) could not reload, so it still has the plugin: %s", s.Server, s.Failure)
		} else if at >= 0 {
			return fmt.Errorf("the server (%s) still has %q, from its own configuration or command line", s.Server, s.Plugins[at].Name)
		}
	}
	return p.Store.DropPluginData(ctx, namespace)
}

func (p PluginAdmin) askServers(ctx context.Context, task PluginTask) (reports []ServerReport, failed error) {
	if p.App != nil {
		reports = append(reports, p.App.report(ctx, task))
	}
	ctx, cancel := context.WithTimeout(ctx, peerPatience)
	defer cancel()
	for reply, err := range p.Store.AskAll(ctx, string(task), nil) {
		var report ServerReport
		if err == nil {
			err = json.Unmarshal(reply.Body, &report)
		}
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("asking another gateway: %w", err))
		}
		reports = append(reports, report)
	}
	return reports, failed
}

// answerPeers lets the other processes that share the database reach these plugins.
func (a *App) answerPeers() {
	for _, task := range []PluginTask{TaskReload, TaskReport, taskRetire} {
		a.Store.Answer(string(task), func(ctx context.Context, _ []byte) []byte {
			reply, _ := json.Marshal(a.report(ctx, task)) // it has only strings and bools
			return reply
		})
	}
}

func (a *App) report(ctx context.Context, task PluginTask) ServerReport {
	host, _ := os.Hostname()
	report := ServerReport{Server: fmt.Sprintf("%s, process %d", host, os.Getpid())}
	if task != TaskReport {
		if _, err := a.Reload(ctx, nil); err != nil {
			report.Failure = err.Error()
		}
	}
	if task == taskRetire {
		a.Registry.Settle()
	}
	report.Plugins = a.PluginStates()
	return report
}

package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// PluginOptions configures [FromPlugins].
type PluginOptions struct {
	// DataDir holds the threads' files and SkillsDir the skills, for plugins with the files grant.
	DataDir, SkillsDir string
	// HiddenSkills is that of hostfuncs.Folders.
	HiddenSkills func() []string
	// FileQuota is that of [Options].
	FileQuota int64
	// Ordinary are the agent's other tools. A plugin's tool with the name of one is left out.
	Ordinary []agent.Tool
	// Without are the namespaces of plugins whose tools are left out.
	Without []string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// FromPlugins returns the tools of the enabled plugins, under their ext_ names. Two
// with the same name are an error, so that neither can stand in for the other.
func FromPlugins(registry *runtime.Registry, o PluginOptions) ([]agent.Tool, error) {
	var tools []agent.Tool
	owners := map[string]string{}
	for _, plugin := range registry.Plugins() {
		c := plugin.Contribution()
		if !c.Enabled || slices.Contains(o.Without, c.Namespace) {
			continue
		}
		for _, tool := range c.HandlersOf(bundle.Tool) {
			owner := c.Namespace + "/" + tool.Name
			if other, taken := owners[tool.ModelName]; taken {
				return nil, fmt.Errorf("the plugin tools %s and %s are both named %s: rename one, or disable its plugin", other, owner, tool.ModelName)
			}
			owners[tool.ModelName] = owner
			if slices.ContainsFunc(o.Ordinary, func(t agent.Tool) bool { return t.Name == tool.ModelName }) {
				cmp.Or(o.Logger, slog.Default()).Warn("plugin tool skipped, as another tool has its name", "tool", owner, "name", tool.ModelName)
				continue
			}
			tools = append(tools, agent.Tool{
				Name: tool.ModelName, Description: tool.Description, Schema: tool.InputSchema, Group: tool.Group,
				// Any of them may write to its storage or the thread's files, and none declares it.
				Ordered: true, Run: o.caller(registry, c.Namespace, tool.Name, c.Dialect != ""),
			})
		}
	}
	return tools, nil
}

// caller gives the model a result as JSON. But a module written for an MCP host answers in
// plain text, which the runtime has quoted.
func (o PluginOptions) caller(registry *runtime.Registry, namespace, name string, speaksMCP bool) agent.ToolFunc {
	return func(ctx context.Context, call agent.Call) (agent.Result, error) {
		thread, folders := call.Run.Thread(), hostfuncs.Folders{Skills: o.SkillsDir, HiddenSkills: o.HiddenSkills}
		if o.DataDir != "" {
			files := threadfiles.Store{Dir: o.DataDir, Quota: o.FileQuota}.Of(thread.UserID, thread.ThreadID)
			folders.UserData, folders.Quota = files.HostDir(), files.Quota()
		}
		var presented []string
		output, err := registry.Call(ctx, runtime.Call{
			Kind: bundle.Tool, Namespace: namespace, Name: name, Input: call.Args,
			Principal: call.Run.Principal(), ThreadID: thread.ThreadID, Folders: folders,
			Depth: internalapi.DepthOf(ctx), Present: func(paths []string) { presented = paths },
		})
		if presented != nil { // A subagent's own state is not kept, so they go to the run that the user follows.
			if err := call.Run.Root().Update(agent.Update{Artifacts: presented}); err != nil {
				return agent.Result{}, err
			}
		}
		var text string
		switch {
		case err == nil && speaksMCP && json.Unmarshal(output, &text) == nil:
			return agent.Result{Text: text}, nil
		case err == nil:
			return agent.Result{Text: string(output)}, nil
		case ctx.Err() != nil:
			return agent.Result{}, ctx.Err()
		}
		return agent.Result{Text: PluginFailure(err), IsError: true}, nil
	}
}

// PluginFailure is all that a model, or a caller in its place, learns of a plugin tool's failed call.
// The cause is in the registry's log.
func PluginFailure(err error) string {
	if reported, ok := errors.AsType[*runtime.ToolError](err); ok {
		return reported.Text
	}
	if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
		return refusal.Text
	}
	if misfit, ok := errors.AsType[*runtime.SchemaError](err); ok {
		return fmt.Sprintf("Invalid plugin tool input. It does not fit the schema: %.1000s", misfit.Faults)
	}
	if full, ok := errors.AsType[*diskroom.Refusal](err); ok {
		return "The plugin stored nothing. Tell the user: " + full.Error() + "."
	}
	switch {
	case errors.Is(err, runtime.ErrDisabled):
		return "Plugin disabled by administrator."
	case errors.Is(err, runtime.ErrNotGranted):
		return "The administrator has not granted the plugin what this needs."
	case errors.Is(err, runtime.ErrInputTooLarge), errors.Is(err, runtime.ErrNotObject):
		return "Invalid plugin tool input."
	case errors.Is(err, runtime.ErrOutcomeUnknown):
		return "The plugin's changes may or may not have been saved. Check before you call it again."
	case errors.Is(err, runtime.ErrStorageFull):
		return "The plugin stored nothing. Tell the user: their storage in this plugin is full; they can delete something in it, or ask an administrator for more."
	case errors.Is(err, runtime.ErrResultTooLarge):
		return "Plugin result exceeds 64 KiB."
	}
	return "Plugin tool unavailable or input rejected."
}

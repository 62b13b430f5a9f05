package tools

import (
	"context"
	"io"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/contention/keylock"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// Files returns ls, read_file, glob and grep, in the group file:read, and write_file and
// str_replace, in the group file:write.
func Files(o Options) *Set {
	f := &fileTools{
		guest: builtin.New(builtin.Options(o), builtin.Spec{
			Name: "files", Grant: hostfuncs.Grant{Files: hostfuncs.FilesWrite},
			Limits: runtime.Limits{Result: 8 * wire.MaxListBytes}, // JSON may make six bytes of one
		}),
		documents: newDocuments(o),
		store:     o.files(),
	}
	return &Set{parts: []io.Closer{f.guest, f.documents}, Previews: &Previews{f.documents}, Tools: []agent.Tool{
		previewed(o, reading(f, "ls", func(in *wire.Ls) *string { return &in.Path },
			"List a folder in /mnt/user-data or /mnt/skills, two levels deep. A folder's name ends in a slash.")),
		reading(f, "read_file", func(in *wire.ReadFile) *string { return &in.Path },
			"Read a text file, or the text of a PDF, Word, PowerPoint or spreadsheet file. It gives at most 50,000 characters, and says where to go on."),
		previewed(o, reading(f, "glob", func(in *wire.Glob) *string { return &in.Path }, "Find files by name below a folder. It gives their paths."+skipsFolders)),
		previewed(o, reading(f, "grep", func(in *wire.Grep) *string { return &in.Path },
			"Find lines in a file, or in the files below a folder, whatever their case. It gives path:line: text."+skipsFolders)),
		writing(f, "write_file", func(in *wire.WriteFile) *string { return &in.Path },
			"Create or replace a text file, and any folders above it. The content may be 80 KiB: write more in parts, with append."),
		writing(f, "str_replace", func(in *wire.StrReplace) *string { return &in.Path }, "Replace the first match of some text in a file, or every match."),
	}}
}

const skipsFolders = " It looks into .git, .venv, node_modules and .tool-results only if that is the path."

type fileTools struct {
	guest     *builtin.Guest
	documents *documents
	store     threadfiles.Store
	writers   keylock.Locks[agent.ThreadKey]
}

func (f *fileTools) run(ctx context.Context, call agent.Call, handler string, args any) (agent.Result, error) {
	thread := call.Run.Thread()
	if f.store.Dir != "" {
		if err := f.store.Of(thread.UserID, thread.ThreadID).Create(); err != nil {
			return builtin.Failed(err), nil
		}
	}
	return f.guest.Run(ctx, thread, handler, args)
}

// find changes a path into that of the thread's file that the model means by it. What else is
// wrong with a path is left for the guest to say.
func (f *fileTools) find(thread agent.ThreadKey, path *string) (err error) {
	if clean, _ := wire.Resolve(*path); f.store.Dir != "" && strings.HasPrefix(clean, wire.UserData+"/") {
		*path, err = f.store.Of(thread.UserID, thread.ThreadID).Find(clean)
	}
	return err
}

// reading makes a tool that reads what is at path. read_file and grep see a document there as its text.
func reading[Args any](f *fileTools, name string, path func(*Args) *string, description string) agent.Tool {
	tool := agent.NewTool(name, description, func(ctx context.Context, call agent.Call, args Args) (agent.Result, error) {
		if err := f.find(call.Run.Thread(), path(&args)); err != nil {
			return builtin.Failed(err), nil
		}
		if (name == "read_file" || name == "grep") && f.store.Dir != "" {
			if err := f.documents.prepare(ctx, call.Run.Thread(), *path(&args)); err != nil && ctx.Err() == nil {
				return builtin.Failed(err), nil
			}
		}
		return f.run(ctx, call, name, args)
	})
	tool.Group = "file:read"
	return tool
}

// writing makes a tool that runs in its reply's order, and alone on its thread: subagents share
// the thread's files, and one's edit would otherwise undo another's.
func writing[Args any](f *fileTools, name string, path func(*Args) *string, description string) agent.Tool {
	tool := agent.NewTool(name, description, func(ctx context.Context, call agent.Call, args Args) (agent.Result, error) {
		if err := f.writers.Lock(ctx, call.Run.Thread()); err != nil {
			return agent.Result{}, err
		}
		defer f.writers.Unlock(call.Run.Thread())
		if err := f.find(call.Run.Thread(), path(&args)); err != nil {
			return builtin.Failed(err), nil
		}
		return f.run(ctx, call, name, args)
	})
	tool.Group, tool.Ordered = "file:write", true
	return tool
}

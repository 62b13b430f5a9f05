// Package subagent has the task tool, by which an agent hands work to another that has a
// conversation of its own, and acts for the same user on the same files.
package subagent

import (
	"slices"
	"time"
)

// The limits of a type that sets none.
const (
	DefaultTimeout  = 30 * time.Minute
	DefaultMaxTurns = 50
)

// Type is a kind of subagent.
type Type struct {
	Name string
	// Description tells the parent when to choose this type, and Prompt tells the subagent its job.
	Description, Prompt string
	// Tools, unless nil, are the only ones of the parent's that it gets. It gets none in Denied.
	Tools, Denied []string
	// Needs names a tool without which the type is not offered.
	Needs string
	// Skills, unless nil, are the only ones of the parent's that it gets.
	Skills []string
	// Model is the parent's if empty.
	Model string
	// MaxTurns is the most replies that its model may give.
	MaxTurns int
	Timeout  time.Duration
}

// Builtin returns the types that need no configuration. They have no Timeout yet.
func Builtin() []Type {
	return []Type{{
		Name: "general-purpose", MaxTurns: 150,
		Description: "Research, analysis or writing of several steps, with your own tools.",
	}, {
		Name: "bash", MaxTurns: 60, Needs: "bash", Tools: []string{"bash", "ls", "read_file", "write_file", "str_replace"},
		Description: "A series of shell commands whose output would be long, with only the shell and files.",
		Prompt: "You work in a shell. Read each command's output before you run one that depends on it. " +
			"Report what you ran and what came of it, and quote errors exactly.",
	}}
}

// parentOnly are the tools that no subagent gets: it can't delegate, and it has no user to talk to.
var parentOnly = []string{ToolName, "ask_clarification", "present_files"}

// ToolName is the name of the tool that starts a subagent.
const ToolName = "task"

// Gets reports whether a subagent of this type may have a tool of its parent's.
func (t Type) Gets(tool string) bool {
	return !slices.Contains(parentOnly, tool) && !slices.Contains(t.Denied, tool) && (t.Tools == nil || slices.Contains(t.Tools, tool))
}

package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// A narrator puts a turn's events into words.
type narrator struct {
	show      func(chatEvent)
	toolNames map[string]string // a plugin's tools go by the names that their author gave
	tasks     map[string]string // the subagents' descriptions, by ID
	files     threadfiles.Thread
	last      *agent.Checkpoint
	answer    agent.Message
}

func newNarrator(a *app.App, files threadfiles.Thread, show func(chatEvent)) *narrator {
	n := &narrator{show: show, files: files, toolNames: map[string]string{}, tasks: map[string]string{}}
	for _, plugin := range a.Registry.Plugins() {
		for _, tool := range plugin.Contribution().HandlersOf(bundle.Tool) {
			n.toolNames[tool.ModelName] = plugin.Contribution().Namespace + "/" + tool.Name
		}
	}
	return n
}

func (n *narrator) tell(e agent.Event) {
	switch e.Kind {
	case agent.EventDelta:
		n.say(chatReasoning, e.Delta.Reasoning)
		n.say(chatText, e.Delta.Text)
	case agent.EventMessage:
		n.message(*e.Message)
		if app.Speaks(*e.Message) {
			n.answer = *e.Message
		}
	case agent.EventCheckpoint:
		if n.last != nil {
			n.progress(n.last.State, e.Checkpoint.State)
		}
		n.last = e.Checkpoint
	case agent.EventCustom:
		encoded, _ := json.Marshal(e.Custom) // what does not encode has nothing to tell
		n.custom(encoded)
	}
}

// conclude returns the event that ends a turn which did not fail.
func (n *narrator) conclude() chatEvent {
	state := n.last.State
	// Below half, the window is of no concern to anyone who has not asked.
	if used := middleware.ContextOf(state); used.Share() >= 0.5 {
		n.say(chatNote, gauge(used))
	}
	switch ending := state.Ending(); {
	case len(n.last.Interrupts) > 0:
		return decision(n.last.Interrupts[0].Value)
	case ending == agent.EndingFinished:
		return chatEvent{Kind: chatReply, Text: n.answer.Text}
	case n.answer.IsError:
		return chatEvent{Kind: chatUnfinished, Ending: ending, Explanation: n.answer.Text}
	default:
		return chatEvent{Kind: chatUnfinished, Ending: ending, Text: n.answer.Text}
	}
}

func gauge(used middleware.Context) string {
	if used.Window == 0 {
		return "No model has answered in this thread yet."
	}
	return fmt.Sprintf("The context window is %.0f%% full: %d of %d tokens.", 100*used.Share(), used.Tokens, used.Window)
}

// custom tells of a subagent's calls, and of any event that has a message in words.
func (n *narrator) custom(event json.RawMessage) {
	var notice struct{ Message string }
	var task struct {
		Type, Description string
		ID                string `json:"task_id"`
		Message           agent.Message
	}
	if json.Unmarshal(event, &notice) == nil {
		n.say(chatNote, notice.Message)
	}
	if json.Unmarshal(event, &task) != nil {
		return
	}
	switch task.Type {
	case "task_started":
		n.tasks[task.ID] = task.Description
	case "task_running":
		for _, call := range task.Message.ToolCalls {
			n.activity(fmt.Sprintf("[%.40s] →", n.tasks[task.ID]), call.Name, string(call.Args))
		}
	}
}

func (n *narrator) say(kind chatKind, text string) {
	if text != "" {
		n.show(chatEvent{Kind: kind, Text: text})
	}
}

func (n *narrator) message(m agent.Message) {
	switch {
	case m.Role == agent.RoleAI:
		n.show(chatEvent{Kind: chatBreak})
		for _, call := range m.ToolCalls {
			if call.Name != "ask_clarification" && call.Name != "write_todos" {
				n.activity("→", call.Name, string(call.Args))
			}
		}
	case m.IsError:
		n.activity("✗", m.Name, m.Text)
	case m.Name == "ask_clarification":
		n.say(chatText, m.Text)
	case m.Name != "write_todos":
		n.activity("←", m.Name, m.Text)
	}
}

func (n *narrator) activity(mark, tool, detail string) {
	line := fmt.Sprintf("%s %s %.400s", mark, cmp.Or(n.toolNames[tool], tool), detail)
	if runes := []rune(strings.Join(strings.Fields(line), " ")); len(runes) > 160 {
		line = string(runes[:159]) + "…"
	} else {
		line = string(runes)
	}
	n.say(chatNote, line)
}

var todoMarks = map[string]string{"pending": "[ ] ", "in_progress": "[>] ", "completed": "[x] "}

// progress tells what a step did to the plan and to the presented files.
func (n *narrator) progress(before, state agent.State) {
	if !slices.Equal(before.Todos, state.Todos) {
		for _, todo := range state.Todos {
			n.say(chatNote, todoMarks[todo.Status]+todo.Content)
		}
	}
	for _, path := range state.Artifacts[min(len(before.Artifacts), len(state.Artifacts)):] {
		n.say(chatNote, "file: "+filepath.Join(n.files.HostDir(), strings.TrimPrefix(path, threadfiles.Mount)))
	}
}

// decision is the event for a question on which the turn is suspended.
func decision(question json.RawMessage) chatEvent {
	var fetch struct {
		Tool, Host string
		// Plugin and Question are set if a hook asks.
		Plugin, Question string
		Args             struct{ URL string }
	}
	err := json.Unmarshal(question, &fetch)
	if fetch.Plugin != "" && fetch.Question != "" {
		return chatEvent{Kind: chatSuspended, Text: fmt.Sprintf("The plugin %s asks: %q\n%s", fetch.Plugin, fetch.Question, readable(question))}
	}
	if err != nil || fetch.Tool != "web_fetch" || fetch.Host == "" {
		return chatEvent{Kind: chatSuspended, Text: readable(question)}
	}
	return chatEvent{Kind: chatSuspended, Host: fetch.Host, Text: fmt.Sprintf("Open this address? It did not come from you, a search result or a fetched page, "+
		"and all that is in it goes to that site.\n  %s\nyes opens it; host also allows all of %s in this thread.", fetch.Args.URL, fetch.Host)}
}

// readable shows all of what a person must decide on, with nothing cut.
func readable(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var indented bytes.Buffer
	if json.Indent(&indented, value, "", "  ") != nil {
		return string(value)
	}
	return indented.String()
}

package middleware

import (
	"context"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/statetools"
)

// TodoList brings write_todos, and reminds the model of an unfinished list that has been
// summarised out of its history.
func TodoList() agent.Middleware {
	const reminderName = "todo_reminder"
	tool := statetools.WriteTodos()
	return agent.Middleware{
		Name: NameTodoList,
		Instructions: "## Planning\nFor a task of three steps or more, write a plan with write_todos before you start, and keep it true: " +
			"mark an item in_progress when you begin it, and completed as soon as it is done. Make no list for a simple question.",
		Tools: []agent.Tool{tool},
		BeforeModel: func(_ context.Context, run *agent.Run) error {
			state := run.State()
			if !slices.ContainsFunc(state.Todos, func(t agent.Todo) bool { return t.Status != "completed" }) {
				return nil
			}
			for _, m := range slices.Backward(state.Messages) {
				if m.Name == reminderName || m.Name == tool.Name && !m.IsError {
					return nil
				}
			}
			text := "Your todo list is still open. Keep it up to date with write_todos."
			for _, todo := range state.Todos {
				text += fmt.Sprintf("\n- [%s] %s", todo.Status, todo.Content)
			}
			return run.Update(agent.Update{Messages: []agent.Message{note(reminderName, text)}})
		},
	}
}

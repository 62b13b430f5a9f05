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
	tool := statetools.WriteTodos()
	return agent.Middleware{
		Name: NameTodoList,
		Instructions: "## Planning\nFor a task of three steps or more, write a plan with write_todos before you start, and keep it true: " +
			"mark an item in_progress when you begin it, and completed as soon as it is done. Make no list for a simple question.",
		Tools: []agent.Tool{tool},
		WrapModel: func(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
			todos := run.State().Todos
			open := slices.ContainsFunc(todos, func(t agent.Todo) bool { return t.Status != "completed" })
			if open && !slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return m.Name == tool.Name && !m.IsError }) {
				text := "Your todo list is still open. Keep it up to date with write_todos."
				for _, todo := range todos {
					text += fmt.Sprintf("\n- [%s] %s", todo.Status, todo.Content)
				}
				req.Messages = slices.Concat([]agent.Message{note("todo_reminder", text)}, req.Messages)
			}
			return next(ctx, req)
		},
	}
}

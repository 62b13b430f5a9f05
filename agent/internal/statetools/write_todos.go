package statetools

import (
	"context"
	"fmt"

	"github.com/deerflow-wasm/deerflow/agent"
)

// WriteTodos returns write_todos, which replaces the state's todo list.
func WriteTodos() agent.Tool {
	const name = "write_todos"
	type args struct {
		Todos []struct {
			Content string `json:"content" jsonschema:"minLength=1"`
			Status  string `json:"status" jsonschema:"enum=pending,enum=in_progress,enum=completed"`
		} `json:"todos" jsonschema:"maxItems=100" jsonschema_description:"The whole list, finished items included."`
	}
	return agent.NewTool(name, "Replace your todo list, which the user can see.",
		func(_ context.Context, call agent.Call, args args) (agent.Result, error) {
			for _, other := range call.Batch {
				if other.Name == name && other.ID != call.ID && other.Invalid == nil {
					return refuse("each call replaces the whole list, so make only one in a reply")
				}
			}
			todos := make([]agent.Todo, len(args.Todos))
			for i, todo := range args.Todos {
				todos[i] = agent.Todo(todo)
			}
			return agent.Result{Text: fmt.Sprintf("The list now has %d items.", len(todos))}, call.Run.Update(agent.Update{Todos: todos})
		})
}

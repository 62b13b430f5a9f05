// Package tools has the agent's tools for files, bash and the web, and turns plugins' tools
// into agent tools. Tools that work on a run's own state, such as write_todos, come with
// their middleware.
package tools

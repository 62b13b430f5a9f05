// Package deerflow runs DeerFlow's agent, with its sandboxed plugins, inside a
// Go program. No server is needed.
//
//	client, err := deerflow.New(ctx, deerflow.Options{})
//	if err != nil {
//		return err
//	}
//	defer client.Close()
//	reply, err := client.Chat(ctx, "What can you do?")
//
// [Options] says what a client is made of: its configuration file, and the
// program's own model, tools, plugins and middleware. A [CallOption] says who a
// call is for, in which thread, and with which of the agent's switches.
//
// Calls are independent of each other unless the client keeps threads: see
// [Options.KeepThreads].
//
// Tools, middleware, messages and state are the types of package
// [github.com/deerflow-wasm/deerflow/agent]. To choose the whole middleware
// chain, use that package directly, or start from [Client.AgentConfig].
package deerflow

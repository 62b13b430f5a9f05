// Package pdk is the kit for writing a deerflow plugin in Go.
//
// A plugin is a main package that registers a [Plugin] from init. Its actions
// (called by its page) and tools (called by the model) are typed functions:
//
//	var plugin = pdk.Plugin{
//		Namespace: "acme.hello",
//		Title:     "Hello",
//		Handlers:  []pdk.Handler{pdk.Tool("greet", "Greet someone by name.", greet)},
//	}
//
//	type person struct {
//		Name string `json:"name" max:"80"`
//	}
//
//	func greet(c *pdk.Call, in person) (string, error) { return "Hello, " + in.Name, nil }
//
//	func init() { pdk.Register(plugin) }
//	func main() {}
//
// With the operator's grant it can also hook the agent's loop ([BeforeModel], [BeforeTool],
// [AfterTool], [AfterRun]), work in the background ([Job]), take requests from other
// services ([Webhook]), use a model ([Call.Model]) and read conversations ([Call.Threads]).
//
// Build it with "deerflow plugin build", and test it with package pdktest.
//
// Every call starts from the memory that init and [Plugin.Install] left. What a
// handler puts in a variable is gone when it returns, and so are its goroutines
// and timers: keep data in [Call.Storage]. The functions of math/rand/v2 and
// crypto/rand give new values in each call, but a generator that you seed
// during init starts every call in the same state.
package pdk

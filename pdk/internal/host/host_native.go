//go:build !wasip1

package host

// Conn reaches the host of one call.
type Conn struct {
	// Run runs a host function and gives its reply.
	Run func(name string, args ...[]byte) []byte
	// Path gives the name by which package os reaches a path of the sandbox.
	Path func(name string) string
}

// A host function's type gives its number of arguments.
type (
	Func0 string
	Func1 string
	Func2 string
	Func3 string
)

// Call0 to Call3 run a host function and give its reply.
func (c Conn) Call0(f Func0) []byte                 { return c.Run(string(f)) }
func (c Conn) Call1(f Func1, a []byte) []byte       { return c.Run(string(f), a) }
func (c Conn) Call2(f Func2, a, b []byte) []byte    { return c.Run(string(f), a, b) }
func (c Conn) Call3(f Func3, a, b, d []byte) []byte { return c.Run(string(f), a, b, d) }

// Invoke stands for a guest's handler export.
type Invoke func(conn Conn, input func() []byte) (output []byte, err error)

// Install stands for a guest's install export, for a pdk.Plugin. Package pdk
// sets it, so that pdktest can run a plugin by nothing that authors see.
var Install func(conn Conn, plugin any, input []byte) (declaration []byte, invoke Invoke, err error)

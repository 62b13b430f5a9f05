package pdk

import (
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
	"github.com/deerflow-wasm/deerflow/pdk/internal/rawjson"
)

// Call is a handler's way to the host, until the handler returns. Its methods
// ask the host when they are called, so what a handler doesn't use costs nothing.
type Call struct {
	host host.Conn
}

// Principal is the authenticated caller. Only an action gets more than UserID.
type Principal struct {
	UserID     string   `json:"user_id"`
	IsAdmin    bool     `json:"is_admin"`
	IsInternal bool     `json:"is_internal"`
	Roles      []string `json:"roles"`
}

// Principal says who is calling.
func (c *Call) Principal() Principal { return ask[Principal](c, host.Principal) }

// ThreadID is the conversation in which a tool or a hook was called, or "".
func (c *Call) ThreadID() string {
	for key, value := range rawjson.Members(must(c.host.Call0(host.Call))) {
		if string(key) == "thread_id" {
			return string(rawjson.Text(value))
		}
	}
	return ""
}

// Grants gives the permissions that the plugin both asked for and was granted.
func (c *Call) Grants() Permissions { return ask[Permissions](c, host.Grants) }

// Remaining is the time left before the host stops the call.
func (c *Call) Remaining() time.Duration {
	return time.Duration(ask[int64](c, host.RemainingMS)) * time.Millisecond
}

func ask[T any](c *Call, f host.Func0) (value T) {
	if err := json.Unmarshal(must(c.host.Call0(f)), &value); err != nil {
		panic(err)
	}
	return value
}

// send gives a host function its argument as JSON, and decodes the reply.
func send[T any](c *Call, f host.Func1, argument any) (value T, err error) {
	text, err := encode(argument)
	if err != nil {
		return value, err
	}
	return decoded[T](c.host.Call1(f, text))
}

// Path gives the name by which package os reaches a file of the conversation.
// The name is under /data, /tmp, /mnt/user-data or /mnt/skills; a relative one
// starts at /mnt/user-data. Those are the real names in the sandbox, but only a
// handler that goes through Path can be tested with pdktest.
//
// /data is the user's own folder, which is part of their Storage, and /tmp lasts
// for the call. The other two need Permissions.Files, and a tool or a hook
// in a conversation. Without them, package os gives an error.
func (c *Call) Path(name string) string { return c.host.Path(absolute(name)) }

func absolute(name string) string {
	if !path.IsAbs(name) {
		name = "/mnt/user-data/" + name
	}
	return path.Clean(name)
}

// Present shows the user a file that a tool has written under /mnt/user-data/outputs, if
// the tool then succeeds. Pass the name that Path was given, such as "outputs/report.csv".
func (c *Call) Present(name string) error {
	_, err := result(c.host.Call1(host.Present, []byte(absolute(name))))
	return err
}

// Level is the severity of a line in the log.
type Level string

// The levels of the log.
const (
	Debug Level = "debug"
	Info  Level = "info"
	Warn  Level = "warn"
	Error Level = "error"
)

// Logf writes to the server's log, as do standard output and standard error.
// The host keeps 256 messages or 64 KiB from one call.
func (c *Call) Logf(level Level, format string, args ...any) {
	must(c.host.Call2(host.Log, []byte(level), fmt.Appendf(nil, format, args...)))
}

// Settings are the values of a plugin's fields. Its methods panic if the key is
// not that of a field of their kind.
type Settings struct {
	object []byte
}

// Settings gives the values of the plugin's fields, with the caller's own for those of the scope "user".
func (c *Call) Settings() Settings { return Settings{must(c.host.Call0(host.Settings))} }

// Bool is the value of a bool field.
func (s Settings) Bool(key string) bool {
	value := string(s.find(key))
	if value != "true" && value != "false" {
		panic(noField("bool", key))
	}
	return value == "true"
}

// Int is the value of an int field.
func (s Settings) Int(key string) int {
	value, err := strconv.Atoi(string(s.find(key)))
	if err != nil {
		panic(noField("int", key))
	}
	return value
}

// String is the value of a string field.
func (s Settings) String(key string) string {
	value := s.find(key)
	if len(value) == 0 || value[0] != '"' {
		panic(noField("string", key))
	}
	return string(rawjson.Text(value))
}

func (s Settings) find(key string) []byte {
	for name, value := range rawjson.Members(s.object) {
		if string(name) == key {
			return value
		}
	}
	return nil
}

func noField(kind, key string) string {
	return "the plugin has no " + kind + " field " + strconv.Quote(key)
}

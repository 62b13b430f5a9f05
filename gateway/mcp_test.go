package gateway

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestEachMCPServerIsChangedByItself(t *testing.T) {
	s := newSite(t)
	admin, file := s.user("admin", true), filepath.Join(s.dir, "extensions_config.json")
	writeFile(file, `{"mcpServers": {
		"typed": {"command": "x", "args": "-y", "env": {"PORT": 80}}, "slip": {"command": "x", "disabled": true}, "bare": {"type": "http"},
		"地图/a": {"enabled": false, "url": "http://127.0.0.1/mcp?key=private", "headers": {"A": "one", "B": "two"}, "tool_call_timeout": 5}}}`)
	saved := func() document { return document{t, must(os.ReadFile(file))} }
	const servers, maps = "/api/mcp/servers?name=", "/api/mcp/servers?name=%E5%9C%B0%E5%9B%BE%2Fa"
	for _, method := range []string{"POST", "PATCH", "DELETE"} {
		s.owner.do(method, maps, "").is(403)
	}
	s.owner.get("/api/mcp/status").is(403)

	// Neither a bad entry nor another's change at the same time is in the way.
	var edits sync.WaitGroup
	for _, patch := range []string{`{"description":"Maps"}`, `{"headers":{"B":null}}`, `{"headers":{"A":"***","C":"3"},"url":"http://127.0.0.1/mcp?key=***"}`} {
		edits.Go(func() { admin.do("PATCH", maps, patch).is(200) })
	}
	edits.Wait()
	saved().has("mcpServers.地图/a", `{"description":"Maps","enabled":false,"headers":{"A":"one","C":"3"},"tool_call_timeout":5,"url":"http://127.0.0.1/mcp?key=private"}`)
	admin.do("PUT", "/api/mcp/config", string(admin.get("/api/mcp/config").raw)).is(200)
	saved().has("mcpServers.typed.args", "-y", "mcpServers.slip.disabled", "true")

	admin.do("PATCH", servers+"typed", `{"enabled":false}`).is(200)
	admin.do("PATCH", servers+"typed", `{"enabled":true}`).refused(422, "args")
	admin.do("PATCH", servers+"typed", `{"args":["-y"],"env":{"PORT":"80"}}`).is(200)
	admin.do("PATCH", servers+"slip", `{"enabled":false}`).is(200)
	saved().has("mcpServers.slip", `{"command":"x","enabled":false}`)
	admin.do("PATCH", maps, `{"URL":"x"}`).refused(422, "URL")
	admin.post(maps, `{"command":"x"}`).is(409, "code", "mcp_exists")
	admin.do("DELETE", maps, "").is(200)
	admin.do("PATCH", maps, `{"enabled":true}`).is(404, "code", "mcp_gone")

	writeFile(file, "{,}")
	admin.get("/api/mcp/status").is(409, "code", "mcp_unreadable")
}

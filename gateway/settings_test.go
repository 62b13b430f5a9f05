package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func writeFile(path, text string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(text), 0o600))
}

func TestModelsAreListedWithoutTheirKeys(t *testing.T) {
	c := newSite(t).owner
	r := c.get("/api/models").is(200, "models.*.name", `["vendor/small"]`, "token_usage.enabled", "true")
	equal(t, strings.Contains(string(r.raw), modeltest.Key), false)
	c.get("/api/models/vendor/small").is(200, "model", "m")
	c.get("/api/models/large").is(404)
}

func TestOnlyAnAdministratorSwitchesSkills(t *testing.T) {
	s := newSite(t)
	admin := s.user("admin", true)
	s.owner.get("/api/skills").is(200, "skills.*.category", `["builtin","builtin","builtin"]`)
	writeFile(filepath.Join(s.dir, "skills/custom/review/SKILL.md"), "---\nname: review\ndescription: Reviews text.\n---\n")

	s.owner.do("PUT", "/api/skills/review", `{"enabled":false}`).is(403)
	admin.do("PUT", "/api/skills/review", `{}`).refused(422, "enabled")
	s.owner.get("/api/skills").is(200, "skills.*.enabled", "[true,true,true,true]")
	admin.do("PUT", "/api/skills/review", `{"enabled":false}`).is(200)
	s.owner.get("/api/skills/review").is(200, "enabled", "false", "category", "custom")
	admin.do("PUT", "/api/skills/unknown", `{"enabled":false}`).is(404)
}

func TestOnlyAnAdministratorConfiguresMCPAndSecretsStayMasked(t *testing.T) {
	s := newSite(t)
	admin := s.user("admin", true)
	const config = `{"mcp_servers":{"files":{"command":"serve","env":{"KEY":"private"}}}}`
	s.owner.do("PUT", "/api/mcp/config", config).is(403)
	s.owner.get("/api/mcp/config").is(403)
	admin.get("/api/mcp/config").is(200, "mcp_servers", "{}")

	shown := admin.do("PUT", "/api/mcp/config", config).is(200, "mcp_servers.files.env.KEY", "***")
	admin.do("PUT", "/api/mcp/config", string(shown.raw)).is(200)
	admin.do("PUT", "/api/mcp/config", "").refused(422, "mcp_servers")
	admin.do("PUT", "/api/mcp/config", `{"mcp_servers":{"web":{"type":"http"}}}`).refused(422, "url")
	document{t, must(os.ReadFile(filepath.Join(s.dir, "extensions_config.json")))}.has("mcpServers.files.env.KEY", "private")
}

func TestMemoryIsEditedPerUserAndAgent(t *testing.T) {
	s := newSite(t)
	c := s.owner
	writeFile(filepath.Join(s.dir, "agents/editor/SOUL.md"), "Edit.")
	fact := "/api/memory/facts/" + c.post("/api/memory/facts", `{"content":"Likes tea"}`).is(200, "facts.0.confidence", "0.5").at("facts.0.id")
	c.post("/api/memory/facts", `{"content":"x","confidence":2}`).refused(422, "confidence")
	c.do("PATCH", fact, `{"category":"preference"}`).is(200, "facts.0.category", "preference", "facts.0.content", "Likes tea")

	s.other.get("/api/memory").is(200, "facts", "[]")
	s.other.do("DELETE", fact, "").is(404)
	c.get("/api/memory?agent_name=editor").is(200, "facts", "[]")
	c.get("/api/memory?agent_name=../x").is(404)

	exported := c.get("/api/memory/export").is(200)
	c.do("DELETE", "/api/memory", "").is(200, "facts", "[]")
	c.post("/api/memory/import", "\ufeff"+string(exported.raw)).is(200, "facts", exported.at("facts"))
	c.post("/api/memory/import", "").refused(422, "version")
	c.post("/api/memory/reload", "").is(200, "facts", exported.at("facts"))
	c.do("DELETE", fact, "").is(200, "facts", "[]")
}

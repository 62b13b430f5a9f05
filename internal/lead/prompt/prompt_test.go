package prompt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
)

func TestThePromptSpeaksOnlyOfWhatIsThereAndKeepsItsStart(t *testing.T) {
	o := Options{
		Agent:  Agent{Name: "coder", Soul: "Prefer small changes."},
		Skills: []skills.Skill{{Name: "review", Description: "Reviews\ncode.", Path: "/mnt/skills/public/review/SKILL.md"}}, MaxConcurrentSubagents: 2,
	}
	without := Lead(o)
	o.Tools = []agent.Tool{{Name: "read_file"}, {Name: "task"}}
	with := Lead(o)
	for _, part := range []string{"Your name is coder", "Prefer small changes.", "- **review**: Reviews code."} {
		if !strings.Contains(without, part) {
			t.Errorf("%q is missing", part)
		}
	}
	for _, part := range []string{"read_file", "/mnt/skills/public/review/SKILL.md", "At most 2 task calls"} {
		if strings.Contains(without, part) || !strings.Contains(with, part) {
			t.Errorf("%q should come with its tool, and only then", part)
		}
	}
	if !strings.HasPrefix(with, Lead(Options{})) {
		t.Error("agents do not share the start of their prompts")
	}
}

func agentsDir(t *testing.T, files map[string]string) string {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "agents")
}

func TestANamedAgentHasItsOwnSoulSkillsAndTools(t *testing.T) {
	dir := agentsDir(t, map[string]string{
		"agents/coder/config.yaml": "\ufeffname: other\r\nmodel: fast\r\ntool_groups: [web]\r\nskills: []\r\n", "agents/coder/SOUL.md": "\ufeffOne.\r\nTwo.\r\n",
		"agents/poet/SOUL.md": "Rhyme.", "agents/plain/config.yaml": "# nothing yet\n",
	})
	tools := []agent.Tool{{Name: "own"}, {Name: "fetch", Group: "web"}, {Name: "ext", Group: "extensions"}}
	for name, want := range map[string]string{
		"Coder": `"coder" "fast" "One.\nTwo." skills limited: true, 2 tools`,
		"poet":  `"poet" "" "Rhyme." skills limited: false, 3 tools`,
		"plain": `"plain" "" "" skills limited: false, 3 tools`,
		"":      `"" "" "" skills limited: false, 3 tools`,
	} {
		a, err := LoadAgent(dir, name)
		got := fmt.Sprintf("%q %q %q skills limited: %v, %d tools", a.Name, a.Model, a.Soul, a.Skills != nil, len(a.Tools(tools)))
		if err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestABadAgentIsRefusedWithoutAHostPath(t *testing.T) {
	dir := agentsDir(t, map[string]string{
		"x/SOUL.md": "outside", "agents/broken/config.yaml": "model: a\nskills: {a: 1}", "agents/folder/SOUL.md/x": "",
		"agents/long/SOUL.md": strings.Repeat("x", maxAgentFileBytes+1), "agents/typo/config.yaml": "tool_group: [web]",
	})
	for _, name := range []string{"../x", "a/b", `..\x`, ".", "missing"} {
		if _, err := LoadAgent(dir, name); !errors.Is(err, ErrNoAgent) || strings.Contains(err.Error(), dir) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, want := range map[string]string{
		"broken": "config.yaml: [2:", "folder": "SOUL.md is not a readable file", "long": "over 256 KiB", "typo": `"tool_group" should be "tool_groups"`,
	} {
		if _, err := LoadAgent(dir, name); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), dir) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

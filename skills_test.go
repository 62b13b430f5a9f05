package deerflow_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

var openSkill = modeltest.Call{Name: "read_file", Args: `{"path":"/mnt/skills/public/./careful/SKILL.md"}`}

// withSkill opens a client with one skill, and with tools that answer "ran".
func (s site) withSkill(allowed string, options deerflow.Options) *deerflow.Client {
	s.write("skills/public/careful/SKILL.md", "---\nname: careful\ndescription: d\nallowed-tools: "+allowed+"\n---\n")
	for _, name := range []string{"read_file", "bash", "post"} {
		options.Tools = append(options.Tools, plainTool(name, func(context.Context, agent.Call) string { return "ran" }))
	}
	options.KeepThreads = true
	return s.open(options, deerflow.WithThread("t"), deerflow.WithSubagents(true))
}

func TestAllowedToolsHoldFromOpeningASkillToTheEndOfTheTurn(t *testing.T) {
	s := newSite(t)
	client := s.withSkill("test.clash/act Bash(jq:*)", deerflow.Options{Plugins: []runtime.Source{{
		Path: guesttest.Bundle(t, "agent/tools/testdata/guest"), Config: map[string]any{"enabled": true}, Required: true,
	}}})
	act, other := bundle.ToolName("test.clash", "act"), bundle.ToolName("test.clash", "other")
	const echo = `{"do":"echo","text":"hi"}`
	s.model.Push(
		modeltest.CallTool(other, echo),
		modeltest.Reply{Calls: []modeltest.Call{{Name: other, Args: echo}, openSkill}},
		modeltest.Reply{Calls: []modeltest.Call{{Name: act, Args: echo}, {Name: "bash", Args: `{"command":"jq . a"}`}, {Name: "bash", Args: `{"command":"rm a"}`}}},
		modeltest.CallTool("ask_clarification", `{"question":"Which?","clarification_type":"missing_info"}`),
	)
	s.collect(client.Stream(t.Context(), "go"))
	s.equal("results", toolResults(s.lastRequest()), `["hi","local",false,"t"]|Error: the tool "`+other+`" is not allowed while you use the skill careful.|ran|`+
		`["hi","local",false,"t"]|ran|Error: bash may only run jq:*, with no variables set and no output redirected to a file, while you use the skill careful.`)

	limited := []string{"ask_clarification", "bash", act, "present_files", "read_file"}
	s.equal("offered after a question", slices.Sorted(slices.Values(s.ask(client, "The first").Tools)), limited)
	s.contains(s.ask(client, "Something else").Tools, other, true)
}

func TestASubagentKeepsToTheSkillThatItsParentUses(t *testing.T) {
	s := newSite(t)
	client := s.withSkill("[task]", deerflow.Options{})
	first := tasks("general-purpose", "post")
	first.Calls = append(first.Calls, openSkill)
	s.delegating(first, calling)
	s.contains(answerOf(s.collect(client.Stream(t.Context(), "go"))), `Result: Error: the tool "post" is not allowed`, true)
}

func TestNoToolOrPluginReadsASkillThatIsOff(t *testing.T) {
	s := newSite(t)
	s.write("skills/public/plain/SKILL.md", "---\nname: plain\ndescription: d\n---\n")
	s.write("skills/public/payroll/SKILL.md", "---\nname: payroll\ndescription: d\n---\nSalaries")
	s.ok(os.Symlink("../payroll", filepath.Join(s.dir, "skills/public/plain/link")))
	client := s.open(deerflow.Options{Plugins: []runtime.Source{{
		Path: guesttest.Bundle(t, "agent/tools/testdata/guest"), Config: map[string]any{"enabled": true}, Grant: hostfuncs.Grant{Files: "read"},
	}}})
	results := func() string {
		s.model.Push(modeltest.Reply{Calls: []modeltest.Call{
			{Name: "read_file", Args: `{"path":"/mnt/skills/public/payroll/SKILL.md"}`},
			{Name: "read_file", Args: `{"path":"/mnt/skills/public/plain/link/SKILL.md"}`},
			{Name: "grep", Args: `{"pattern":"Sal.ries","path":"/mnt/skills"}`},
			{Name: bundle.ToolName("test.clash", "act"), Args: `{"do":"read","text":"/mnt/skills/public/plain/../payroll/SKILL.md"}`},
			{Name: "ls", Args: `{"path":"/mnt/skills"}`},
		}})
		return toolResults(s.ask(client, "Read it"))
	}
	s.equal("readers while it is on", strings.Count(results(), "Salaries"), 4)
	s.ok(client.SetSkillEnabled("payroll", false))
	off := results()
	s.contains(off, "Salaries", false)
	listing := off[strings.LastIndex(off, "|"):]
	s.contains(listing, "plain", true)
	s.contains(listing, "payroll", false)
}

// withPip decides whether Python can be had. The pip is never run, and would fail.
func (s site) withPip(has bool) {
	s.Setenv("XDG_CACHE_HOME", s.TempDir())
	s.Setenv("HOME", s.TempDir())
	bin := s.TempDir()
	s.Setenv("PATH", bin)
	if has {
		s.ok(os.WriteFile(filepath.Join(bin, "pip3"), nil, 0o700))
	}
}

func TestOurOwnSkillsAreOfferedOnlyWhereTheShellRunsPython(t *testing.T) {
	const offer = "/mnt/skills/builtin/python-slides/SKILL.md"
	for config, want := range map[string]bool{
		"": true, "sandbox: {python: {fetch: false}}": false, "tools: [{name: bash, enabled: false}]": false,
	} {
		s := newSite(t)
		s.withPip(true)
		s.configure("memory: {enabled: false}\n" + config)
		s.write("agents/reader/config.yaml", "tool_groups: ['file:read']")
		client := s.open(deerflow.Options{})
		s.contains(s.ask(client, "Hello").System, offer, want)
		s.contains(s.ask(client, "Hello", deerflow.WithAgent("reader")).System, offer, false)
		s.withPip(false)
		s.contains(s.ask(client, "Hello").System, offer, false)
	}
}

func TestOurOwnSkillsAreReadAndSwitchedAsAnyOther(t *testing.T) {
	s := newSite(t)
	s.withPip(true)
	client := s.open(deerflow.Options{})
	results := func() string {
		s.model.Push(modeltest.Reply{Calls: []modeltest.Call{
			{Name: "read_file", Args: `{"path":"/mnt/skills/builtin/python-slides/SKILL.md"}`},
			{Name: "glob", Args: `{"pattern":"**/SKILL.md","path":"/mnt/skills"}`},
			{Name: "write_file", Args: `{"path":"/mnt/skills/builtin/python-data/SKILL.md","content":"x"}`},
		}})
		return toolResults(s.ask(client, "Read it"))
	}
	// There is no skills folder yet.
	on := results()
	s.contains(on, "from pptx import Presentation", true)
	s.contains(on, "builtin/python-documents/SKILL.md", true)
	s.contains(on, "read-only", true)

	s.write("skills/custom/mine/SKILL.md", "---\nname: python-data\ndescription: My own.\n---\n")
	s.ok(client.SetSkillEnabled("python-slides", false))
	off := results()
	s.contains(off, "from pptx", false)
	s.equal("skills that are found", strings.Count(strings.Split(off, "|")[1], "SKILL.md"), 3)
	system := s.lastRequest().System
	s.contains(system, "custom/mine", true)
	s.contains(system, "builtin/python-documents", true)
	s.equal("ours that are offered", strings.Count(system, "builtin/"), 1)
}

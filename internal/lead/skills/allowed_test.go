package skills

import (
	"slices"
	"testing"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func allowanceOf(t testing.TB, written string) (a allowance) {
	skill, err := parse("---\nname: a\ndescription: d\nallowed-tools: " + written + "\n---\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range skill.AllowedTools {
		a.allow(entry)
	}
	return a
}

func TestAllowedToolsAreReadInEachSpelling(t *testing.T) {
	a := allowanceOf(t, "ls, Write acme.notes/add mcp__wiki__find Bash(git status:*) WebFetch(domain:example.com) Edit(docs/**)")
	allowed := []string{"ls", "write_file", bundle.ToolName("acme.notes", "add"), "wiki_find", "read_file"}
	for _, tool := range append([]string{"bash", "web_fetch", "str_replace", "grep", "task"}, allowed...) {
		if got := a.whole(tool); got != slices.Contains(allowed, tool) {
			t.Errorf("%s: allowed is %v", tool, got)
		}
	}
	if !a.some("bash") || !slices.Equal(a.commands, []string{"git status:*"}) {
		t.Errorf("the commands are %q", a.commands)
	}
}

const someCommands = "Bash(git status:*) Bash(jq *) Bash(make test)"

func TestAScopedShellRunsOnlyItsCommands(t *testing.T) {
	a := allowanceOf(t, someCommands)
	for script, want := range map[string]bool{
		"git status": true, "git status -s | jq -R . 2>&1 && make test >/dev/null": true, `jq ".a" "$HOME/$(git status)" < in`: true,
		"jq . <<'END'\n{}\nEND": true,

		"": false, "git": false, "git push": false, "git statusx": false, "make test all": false, "jq . ; rm x": false, "jq '": false,
		"jq $(rm x)": false, "jq `rm x`": false, "jq . <<END\n$(rm x)\nEND": false, "jq . > out": false, "jq . >&out": false,
		"PATH=. jq": false, "jq() { make test; }": false, "$JQ .": false, "jq ${A:=b}": false, "jq <(rm x)": false, "export A=b": false,
	} {
		if a.runs(script) != want {
			t.Errorf("%q: want %v", script, want)
		}
	}
}

func FuzzScopedShell(f *testing.F) {
	f.Add("git status | jq . <<END\n$(make test)\nEND")
	a := allowanceOf(f, someCommands)
	f.Fuzz(func(t *testing.T, script string) {
		if a.runs(script) && a.runs("rm x\n"+script) {
			t.Errorf("%q lets rm run", script)
		}
	})
}

package tools_test

import (
	"fmt"
	"slices"
	"testing"

	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/tools"
)

func TestEditsInOneReplyLandInOrder(t *testing.T) {
	t.Parallel()
	o := options(t)
	shell, err := tools.Bash(o, tools.BashOptions{})
	if err != nil {
		t.Fatal(err)
	}
	newKit(t, o, shell)
	r := newKit(t, o, tools.Files(o)).rig(t)
	r.agent.Tools = slices.Concat(r.agent.Tools, shell.Tools)
	for try := range 200 {
		path := fmt.Sprintf("/mnt/user-data/workspace/%d.txt", try)
		results := r.together(
			call("write_file", args{"path": path, "content": "a\nb\n"}),
			call("write_file", args{"path": path, "content": "c\n", "append": true}),
			call("bash", args{"command": "sed -i s/a/A/ " + path}),
			call("bash", args{"command": "sed -i s/b/B/ " + path}),
			call("str_replace", args{"path": path, "old_str": "B\nc", "new_str": "B\nC"}),
			call("read_file", args{"path": path, "start_line": "2"}))
		r.holds(path, "A\nB\nC\n")
		at.Contains(t, results[5].Text, "B\nC")
		at.Lacks(t, results[5].Text, "A\n")
	}
}

//go:build python

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestTheAgentMakesAChartAndDocumentsWithPython has default settings. It shares the pack in the user's cache folder.
// If PYTHON_OUTPUTS names a folder, the files are left there to be looked at.
func TestTheAgentMakesAChartAndDocumentsWithPython(t *testing.T) {
	d := newDeployment(t)
	outputs := os.Getenv("PYTHON_OUTPUTS")
	if outputs == "" {
		outputs = t.TempDir()
	}
	native := func(action string) {
		t.Helper()
		if output, err := exec.Command(os.Getenv("NATIVE_PYTHON"), filepath.Join("testdata", "python", "native.py"), action, outputs).CombinedOutput(); err != nil {
			t.Fatalf("native Python (run this with task): %v\n%s", err, output)
		}
	}
	read := func(path ...string) []byte {
		content, err := os.ReadFile(filepath.Join(path...))
		must(t, err)
		return content
	}
	native("make")

	type object = map[string]any
	call := func(name string, args object) object {
		return object{"tool_calls": []object{{"name": name, "args": args}}}
	}
	script, err := json.Marshal(object{"replies": []object{
		call("write_file", object{"path": "/mnt/user-data/workspace/report.py", "content": string(read("testdata", "python", "report.py"))}),
		call("bash", object{"command": "python3 report.py ../uploads/销售.xlsx ../outputs 2> errors; echo \"status $? [$(cat errors)]\""}),
		{"text": "Done."},
	}})
	must(t, err)
	d.write("script.yaml", string(script))
	d.write("config.yaml", "models: [{name: demo, use: scripted, script: script.yaml}]")
	owner := d.signUp("owner@example.com")
	d.env = pipEnv()
	s := d.serve()
	s.expect(200, owner, "POST /api/threads", `{"thread_id":"t"}`)
	s.upload(owner, "t", map[string][]byte{"销售.xlsx": read(outputs, "sales.xlsx")})
	state := s.expect(200, owner, "POST /api/threads/t/runs/wait", `{"assistant_id":"lead_agent","input":{"messages":[{"role":"user","content":"Report on it."}]}}`)
	if expectContains(t, state, `50000 rows\nstatus 0 []`); t.Failed() {
		t.Fatal(state[max(0, len(state)-4000):])
	}
	for _, name := range []string{"chart.png", "report.pptx", "report.docx", "report.xlsx", "report.pdf"} {
		must(t, os.WriteFile(filepath.Join(outputs, name), []byte(s.expect(200, owner, "GET /api/threads/t/artifacts/mnt/user-data/outputs/"+name, "")), 0o600))
	}
	native("check")
}

// pipEnv is what the server needs to find the user's cache folder, and pip to find its index.
func pipEnv() (pairs []string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		if name == "HOME" || strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "PIP_") || strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "SSL_") {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

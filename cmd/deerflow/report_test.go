package main

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

// upload sends files to a thread, as a browser does.
func (s *server) upload(token, thread string, files map[string][]byte) {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, content := range files {
		part, err := form.CreateFormFile("files", name)
		must(s.t, err)
		_, err = part.Write(content)
		must(s.t, err)
	}
	must(s.t, form.Close())
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"/api/threads/"+thread+"/uploads", &body)
	must(s.t, err)
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		s.t.Fatalf("uploading: %d %s", response.StatusCode, text)
	}
}

// The script holds no figure and no finding. Each reaches the report through a real tool.
const reportScript = `
turns:
  - when: write the report
    replies:
      - tool_calls:
          - {name: read_file, args: {path: /mnt/user-data/uploads/销售数据.csv}}
          - {name: read_file, args: {path: /mnt/user-data/uploads/targets.pdf}}
      - tool_calls:
          - name: bash
            args:
              command: >-
                tail -n +2 /mnt/user-data/uploads/销售数据.csv | tr -d '\r' |
                awk -F, '{sum[$1] += $2} END {for (region in sum) print region, sum[region]}' |
                sort -k2,2nr | tee /mnt/user-data/workspace/totals.txt
      - tool_calls:
          - {name: task, args: {description: Best region, subagent_type: bash, prompt: Find the best region.}}
          - {name: task, args: {description: Target, subagent_type: general-purpose, prompt: Find the target.}}
      - tool_calls:
          - {name: write_file, args: {path: /mnt/user-data/outputs/报告.md, content: "# Report\n{{result}}\n"}}
      - tool_calls:
          - {name: present_files, args: {filepaths: [/mnt/user-data/outputs/报告.md]}}
      - text: The report is ready.
  - when: the best region
    replies:
      - tool_calls:
          - {name: bash, args: {command: head -n 1 /mnt/user-data/workspace/totals.txt}}
      - text: "Best: {{result}}"
  - when: the target
    replies:
      - tool_calls:
          - {name: grep, args: {pattern: target, path: /mnt/user-data/uploads/targets.pdf}}
      - text: "Found: {{result}}"
`

func TestTheAgentTurnsUploadsIntoAReportWithNoConfiguration(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("config.yaml", "models: [{name: demo, use: scripted, script: script.yaml}]")
	d.write("script.yaml", reportScript)
	owner, other := d.signUp("owner@example.com"), d.signUp("other@example.com")
	s := d.serve()

	s.expect(200, owner, "POST /api/threads", `{"thread_id":"q3"}`)
	s.upload(owner, "q3", map[string][]byte{
		"销售数据.csv":    []byte("\ufeff地区,金额\r\n华东,120\r\n华北,300\r\n华东,255\r\n华南,40\r\n"),
		"targets.pdf": documenttest.PDF("Plan for the quarter", "The target is 350 a region"),
	})
	stream := s.expect(200, owner, "POST /api/threads/q3/runs/stream", `{"assistant_id":"lead_agent","stream_mode":["values","custom"],
		"context":{"subagent_enabled":true},"input":{"messages":[{"role":"user","content":"Write the report."}]}}`)
	for _, event := range []string{"task_started", "task_completed"} {
		if n := strings.Count(stream, `"type":"`+event+`"`); n != 2 {
			t.Errorf("there are %d %s events", n, event)
		}
	}
	expectLacks(t, stream, d.dir)

	var state struct {
		Values struct {
			Artifacts []string
			Messages  []struct{ Type, Name, Content, Status string }
		}
	}
	must(t, json.Unmarshal([]byte(s.expect(200, owner, "GET /api/threads/q3/state", "")), &state))
	results := map[string]string{}
	for _, m := range state.Values.Messages {
		results[m.Type+m.Name] += m.Content
		if m.Status == "error" {
			t.Errorf("%s failed: %s", m.Name, m.Content)
		}
	}
	expectContains(t, results["human"], "/mnt/user-data/uploads/销售数据.csv", "/mnt/user-data/uploads/targets.pdf")
	expectContains(t, results["toolread_file"], "华南,40", "Plan for the quarter", "The target is 350 a region")
	expectContains(t, results["toolbash"], "华东 375\n华北 300\n华南 40")
	expectContains(t, results["ai"], "The report is ready.")
	if len(state.Values.Artifacts) != 1 {
		t.Fatalf("the artifacts are %q", state.Values.Artifacts)
	}

	download := "GET /api/threads/q3/artifacts" + (&url.URL{Path: state.Values.Artifacts[0]}).EscapedPath() + "?download=true"
	expectContains(t, s.expect(200, owner, download, ""), "# Report\n", "Best: 华东 375", "The target is 350 a region")
	s.expect(404, other, download, "")
}

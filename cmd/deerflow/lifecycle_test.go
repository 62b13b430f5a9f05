package main

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// There is one lifecycle for a run, so whichever way a turn came, the API says the same of it.
func TestHTTPChatAndTheClientLeaveAThreadInTheSameStatus(t *testing.T) {
	t.Parallel()
	d, model := newDeployment(t), modeltest.New(t, modeltest.Chat)
	d.write("config.yaml", "memory: {enabled: false}\nmodels: ["+model.YAML("m")+"]\n"+
		"guardrails: {enabled: true, provider: {use: allowlist, config: {approval_tools: [present_files]}}}")
	// Each question is the status that its reply should leave.
	replies := map[string]modeltest.Reply{
		"idle": modeltest.Say("Done."), "error": {Status: 401}, "interrupted": modeltest.CallTool("present_files", "{}"),
	}
	runStatus := map[string]string{"idle": "success", "error": "error", "interrupted": "success"}
	model.Respond(func(r modeltest.Request) modeltest.Reply { return replies[r.Last().Text] })
	token := d.signUp("owner@example.com")
	s := d.serve()
	var owner struct{ ID string }
	must(t, json.Unmarshal([]byte(s.expect(200, token, "GET /api/v1/auth/me", "")), &owner))
	for status := range replies {
		s.expect(200, token, "POST /api/threads/http-"+status+"/runs/wait", `{"if_not_exists":"create","input":{"messages":["`+status+`"]}}`)
		_ = d.command("chat", "--user", owner.ID, "--thread", "chat-"+status, status).Run() // its exit status has its own test
	}
	s.kill()

	options := deerflow.Options{ConfigFile: d.path("config.yaml"), DataDir: d.path(".deer-flow"), KeepThreads: true, Logger: slog.New(slog.DiscardHandler)}
	client, err := deerflow.New(t.Context(), options, deerflow.WithUser(owner.ID))
	must(t, err)
	for status := range replies {
		_, _ = client.Chat(t.Context(), status, deerflow.WithThread("client-"+status))
	}
	if _, err := client.Chat(t.Context(), " ", deerflow.WithThread("refused")); err == nil {
		t.Error("an empty message was taken")
	}
	must(t, client.Close())

	s = d.serve()
	s.expect(404, token, "GET /api/threads/refused", "")
	for status := range replies {
		for way := range strings.FieldsSeq("http chat client") {
			thread := "GET /api/threads/" + way + "-" + status
			expectContains(t, s.expect(200, token, thread, ""), `"thread_id":"`+way+"-"+status+`","status":"`+status+`"`, `"title":"`+status+`"`)
			expectContains(t, s.expect(200, token, thread+"/runs", ""), `"assistant_id":"lead_agent","status":"`+runStatus[status]+`"`)
		}
	}
}

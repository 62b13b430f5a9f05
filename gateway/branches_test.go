package gateway

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func replacing(id string) string {
	return fmt.Sprintf(`"config":{"configurable":{"replace_message_id":%q}}`, id)
}

// turn runs a body on a thread, with the model's reply, and returns the thread's page.
func (s *site) turn(thread, body, answer string) reply {
	s.model.Push(modeltest.Say(answer))
	s.owner.post(thread+"/runs/wait", body).is(200)
	return s.owner.get(thread + "/messages/page").is(200)
}

func (s *site) switchTo(thread string, fork, branch int) string {
	tip := s.owner.get(thread).at(fmt.Sprintf("values.branches.%d.tips.%d", fork, branch))
	s.owner.post(thread+"/branch", fmt.Sprintf(`{"tip":%q}`, tip)).is(200)
	return s.said(thread)
}

func (s *site) said(thread string) string {
	return s.owner.get(thread + "/messages/page").at("data.*.content.content")
}

func TestEditingAndRegeneratingKeepEveryBranch(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	first := s.turn(thread, say("q1"), "a1").at("data.0.content.id")
	page := s.turn(thread, `{"input":{"messages":["q2"],"todos":[{"content":"of q2","status":"pending"}]}}`, "a2")

	page = s.turn(thread, "{"+replacing(page.at("data.3.content.id"))+"}", "a2'")
	page.has("data.*.content.content", `["q1","a1","q2","a2'"]`, "thread.values.todos.0.content", "of q2")
	page = s.turn(thread, say("q2'", replacing(page.at("data.2.content.id"))), "b2")
	page.has("data.*.content.content", `["q1","a1","q2'","b2"]`)
	equal(t, strings.Contains(page.at("thread.values"), "of q2"), false)
	s.turn(thread, say("q1'", replacing(first)), "b1")
	equal(t, s.said(thread), `["q1'","b1"]`)

	s.owner.post(thread+"/state", `{"values":{"title":"Renamed"}}`).is(200)
	equal(t, s.switchTo(thread, 0, 0), `["q1","a1","q2'","b2"]`)
	equal(t, s.switchTo(thread, 1, 0), `["q1","a1","q2","a2'"]`)
	equal(t, s.switchTo(thread, 2, 0), `["q1","a1","q2","a2"]`)
	s.owner.post("/api/threads/search", "").is(200, "0.values.title", "Renamed")
	s.turn(thread, say("q3"), "a3")
	equal(t, s.switchTo(thread, 0, 1), `["q1'","b1"]`)
	equal(t, s.switchTo(thread, 0, 0), `["q1","a1","q2","a2","q3","a3"]`)
	equal(t, s.switchTo(thread, 2, 1), `["q1","a1","q2","a2'"]`)

	s.owner.post(thread+"/branch", `{"tip":"none"}`).refused(409, "has changed")
	s.owner.post(thread+"/runs/wait", say("x", replacing("none"))).refused(409, "has changed")
	s.owner.post(thread+"/runs/wait", say(" ", replacing(first))).is(422)
	equal(t, s.said(thread), `["q1","a1","q2","a2'"]`)
}

func TestAMessageInTheMiddleOfOneUpdateCanBeReplaced(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	s.owner.post(thread+"/state", `{"values":{"messages":["q1",{"type":"ai","id":"a","content":"old"},{"type":"human","id":"q","content":"q2"}]}}`).is(200)
	s.owner.post(thread+"/state", `{"values":{"messages":[{"type":"ai","id":"a","content":"a1"}]}}`).is(200)
	s.turn(thread, say("q2'", replacing("q")), "a2").has("data.*.content.content", `["q1","a1","q2'","a2"]`)
	equal(t, s.switchTo(thread, 0, 0), `["q1","a1","q2"]`)
}

func TestAnAnswerUsesTheWaitingRunsContextAndOnlyItsQuestion(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	s.model.Push(modeltest.CallTool("approve", "{}"), modeltest.CallTool("approve", "{}"))
	s.owner.post(thread+"/runs/wait", say("go", `"context":{"is_plan_mode":true}`)).is(200)
	s.owner.post(thread+"/state", `{"values":{"title":"Renamed"}}`).is(200)
	answer := fmt.Sprintf(`{"command":{"resume":true},"context":{"is_plan_mode":false},"config":{"configurable":{"if_checkpoint_id":%q}}}`,
		s.owner.get(thread+"/messages/page").at("checkpoint_id"))
	s.owner.post(thread+"/runs/wait", answer).is(200)
	s.owner.post(thread+"/runs/wait", answer).refused(409, "has changed")
	s.owner.get(thread+"/runs").is(200, "*.kwargs.context.is_plan_mode", "[true,true]")
}

func TestSearchFindsWhatWasSaidAndNothingElse(t *testing.T) {
	s := newSite(t)
	long := strings.Repeat("filler ", 1000)
	s.owner.post(s.owner.thread("t")+"/state", fmt.Sprintf(`{"values":{"title":"Drinks","messages":[
		{"type":"human","id":"q","content":"<uploaded_files>\n- listed\n</uploaded_files>\n\n我想喝龙井茶","additional_kwargs":{"files":[{"filename":"menu.pdf","size":1}]}},
		{"type":"ai","id":"a","content":"%sTry \"Sencha\".","additional_kwargs":{"reasoning_content":"pondered"}},
		{"type":"human","content":"concealed","additional_kwargs":{"hide_from_ui":true}},
		{"type":"tool","tool_call_id":"c","content":"output"},
		{"type":"tool","id":"ask","name":"ask_clarification","tool_call_id":"d","content":"How hot?"}]}}`, long)).is(200)
	search := func(c *client, query string) reply {
		return c.post("/api/messages/search", fmt.Sprintf(`{"query":%q}`, query))
	}
	for query, id := range map[string]string{"龙井": "q", "MENU.pdf": "q", `"sencha" try`: "a", "hot": "ask"} {
		search(s.owner, query).is(200, "data.0.matches.*.message_id", `["`+id+`"]`)
	}
	search(s.owner, "sencha").is(200, "data.0.matches.0.excerpt", `…ler filler Try "Sencha".`)
	search(s.owner, "drinks").is(200, "data.0.thread.thread_id", "t", "data.0.thread.awaits_answer", "true", "data.0.matches", "[]")
	for _, query := range []string{"listed", "pondered", "concealed", "output", "content", "sencha 龙井"} {
		search(s.owner, query).is(200, "data", "[]")
	}
	search(s.user("stranger", false), "龙井").is(200, "data", "[]")
	search(s.owner, " ").is(422)
	s.owner.do("DELETE", "/api/threads/t", "").is(200)
	search(s.owner, "龙井").is(200, "data", "[]")

	for i := range 21 {
		s.owner.post(s.owner.thread(fmt.Sprint(i))+"/state", `{"values":{"messages":["tea"]}}`).is(200)
	}
	cursor := search(s.owner, "tea").is(200, "data.19.thread.thread_id", "1").at("next_cursor")
	s.owner.post("/api/messages/search", fmt.Sprintf(`{"query":"tea","cursor":%q}`, cursor)).is(200, "data.*.thread.thread_id", `["0"]`, "next_cursor", "null")
}

func TestARefusedUploadLeavesNoThreadThatItMade(t *testing.T) {
	s := newSite(t)
	s.owner.post("/api/threads/new/uploads?if_not_exists=create", "{}").is(422)
	s.owner.post("/api/threads/new/uploads", "{}").is(404)
	s.owner.post(s.owner.thread("old")+"/uploads?if_not_exists=create", "{}").is(422)
	s.owner.post("/api/threads/search", "").is(200, "*.thread_id", `["old"]`)
}

func TestEventsCanBeAskedForWithoutWaiting(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	release := s.held("Hello")
	run := thread + "/runs/" + s.owner.post(thread+"/runs", say("hi")).is(200).at("run_id")
	first := s.owner.get(run+"/events").is(200, "0.event", "metadata").at("0.id")
	release()
	s.owner.get(run + "/join").is(200)
	events := s.owner.get(run + "/events?after=" + first).is(200).at("*.event")
	equal(t, strings.HasPrefix(events, `["values"`) && strings.HasSuffix(events, `"end"]`), true)
}

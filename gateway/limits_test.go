package gateway

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestMessagesComeInPagesFromTheNewest(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	page := thread + "/messages/page"
	s.owner.get(page).is(200, "data", "[]", "has_more", "false", "next_before_seq", "null")
	s.owner.post(thread+"/state", `{"values":{"messages":["a","b","c","d","e"]}}`).is(200)
	s.owner.get(page+"?limit=2").is(200, "data.*.content.content", `["d","e"]`, "data.*.seq", "[4,5]", "has_more", "true", "next_before_seq", "4")
	s.owner.get(page+"?limit=2&before_seq=4").is(200, "data.*.content.content", `["b","c"]`, "next_before_seq", "2")
	s.owner.get(page+"?limit=2&before_seq=2").is(200, "data.*.content.content", `["a"]`, "has_more", "false", "next_before_seq", "null")
	s.owner.get(page+"?before_seq=1").is(200, "data", "[]")
	s.owner.get(page+"?before_seq=99").is(200, "data.*.seq", "[1,2,3,4,5]")
	for query, words := range map[string]string{"limit=0": "limit", "limit=201": "limit", "before_seq=0": "before_seq", "before_seq=x": "before_seq", "after_seq=1": "after_seq"} {
		s.owner.get(page+"?"+query).refused(422, words)
	}
	s.other.get(page).is(404)
}

func TestABodyOfVeryManySmallThingsIsRefusedUndecoded(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("t")
	list := func(item string, count int) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	s.owner.post(thread+"/runs/wait", `{"input":{"messages":`+list(`"a"`, 1_000_000)+`}}`).refused(413, "500000 JSON values")
	s.owner.post(thread+"/runs/wait", `{"input":{"messages":`+list(`"a"`, 10_001)+`}}`).refused(422, "the limit is 10000 at once")
	s.owner.post(thread+"/state", `{"values":{"messages":{"type":"human","response_metadata":{"k":`+list("{}", 300_000)+`}}}}`).is(413)
	equal(t, s.owner.texts(thread), "[]")
	// What is inside a string is no value.
	s.owner.post(thread+"/state", `{"values":{"messages":"`+strings.Repeat(`\",[`, 300_000)+`"}}`).is(200)
}

func limitDisk(bytes int64) func(*site) { return func(s *site) { s.store.LimitDisk(bytes) } }

func TestAUserWithNoRoomLeftMustDeleteSomething(t *testing.T) {
	s := newSite(t, limitDisk(10<<10))
	first, second := s.owner.thread("first"), s.owner.thread("second")
	large := strings.Repeat("x", 6<<10)
	upload(s.owner, first, "a.txt", large).is(200)
	upload(s.owner, second, "b.txt", large).refused(507, "of the 10 KiB allowed")
	c, body := form(s.owner, "b.txt", large)
	chunked := c.open("POST", second+"/uploads", io.MultiReader(strings.NewReader(body))) // which gives no length
	chunked.Body.Close()
	equal(t, chunked.StatusCode, 507)
	s.owner.get(second+"/uploads/list").is(200, "count", "0")
	s.owner.post(second+"/runs/wait", say(large)).refused(507, "delete uploads or conversations")
	s.owner.post("/api/runs/wait", say(large)).is(507)
	s.owner.post(second+"/state", `{"values":{"messages":"`+large+`"}}`).is(507)
	equal(t, s.owner.texts(second), "[]")
	upload(s.other, s.other.thread("first"), "a.txt", large).is(200)

	s.owner.do("DELETE", first+"/uploads/a.txt", "").is(200)
	upload(s.owner, first, "a.txt", large).is(200)
	s.owner.do("DELETE", first, "").is(200)
	upload(s.owner, second, "b.txt", large).is(200)
	s.owner.do("DELETE", second, "").is(200)
	equal(t, must(s.store.DiskUse(t.Context(), "owner")), 0)
}

func TestARunThatUsesUpTheRoomEndsAndSaysSo(t *testing.T) {
	s := newSite(t, limitDisk(10<<10))
	s.model.Push(modeltest.Say(strings.Repeat("word ", 3000)), modeltest.Say("short"))
	thread := s.owner.thread("t")
	s.owner.post(thread+"/runs/wait", say("hi")).is(200, "__error__.name", "QuotaError")
	s.owner.get(thread+"/runs").is(200, "0.status", "error")
	s.owner.post(thread+"/runs/wait", "{}").is(200, "messages.*.content", `["hi","short"]`)
}

func TestUploadsSentAtOnceStayWithinTheLimit(t *testing.T) {
	s := newSite(t, limitDisk(2<<20))
	var all sync.WaitGroup
	statuses := make([]int, 20)
	for i := range statuses {
		thread := s.owner.thread(fmt.Sprint("t", i))
		all.Go(func() { statuses[i] = upload(s.owner, thread, "a.txt", strings.Repeat("x", 200<<10)).status })
	}
	all.Wait()
	text := fmt.Sprint(statuses)
	if kept := strings.Count(text, "200"); kept < 8 || kept > 10 || kept+strings.Count(text, "507") != 20 || must(s.store.DiskUse(t.Context(), "owner")) > 2<<20 {
		t.Errorf("the statuses are %s", text)
	}
}

func TestAPageDrawsOnlyForItsOwnMessages(t *testing.T) {
	s := newLoneSite(t, func(s *site) { s.bodies = newBodyBudget(64 << 20) })
	thread := s.owner.thread("t")
	s.owner.post(thread+"/state", `{"values":{"messages":["`+strings.Repeat("x", 2<<20)+`","hi"]}}`).is(200)

	all := must(s.bodies.Acquire(t.Context(), "owner", s.bodies.Largest()))
	s.owner.get(thread+"/messages/page?limit=1").is(200, "data.*.content.content", `["hi"]`)
	var waiting sync.WaitGroup
	waiting.Go(func() { s.owner.get(thread + "/messages/page?limit=2").is(200) })
	eventually(t, "the large page waits", func() bool { _, count := s.bodies.Load(); return count == 1 })
	all.Release()
	waiting.Wait()
}

func TestLargeRequestsWaitForTheirUsersShareAndOthersDoNot(t *testing.T) {
	s := newLoneSite(t, func(s *site) { s.bodies = newBodyBudget(64 << 20) })
	large := strings.Repeat("x", 2<<20)
	mine, theirs := s.owner.thread("t"), s.other.thread("t")
	s.owner.post(mine+"/state", `{"values":{"messages":"`+large+`"}}`).is(200)
	s.other.post(theirs+"/state", `{"values":{"messages":"`+large[:300<<10]+`"}}`).is(200)

	all := must(s.bodies.Acquire(t.Context(), "owner", s.bodies.Largest()))
	var waiting sync.WaitGroup
	waiting.Go(func() { s.owner.get(mine).is(200) })
	waiting.Go(func() { s.owner.post(mine+"/history", "{}").is(200) })
	waiting.Go(func() { s.owner.post("/api/threads", `{"thread_id":"t"}`).is(200) })
	release := s.held("ok")
	waiting.Go(func() { s.owner.post(s.owner.thread("new")+"/runs", say(large)).is(200) })
	eventually(t, "four requests wait", func() bool { _, count := s.bodies.Load(); return count == 4 })
	s.other.get(theirs).is(200)
	all.Release()
	waiting.Wait()

	// The run keeps a part for as long as it has its state in memory.
	eventually(t, "only the run holds any", func() bool { held, _ := s.bodies.Load(); return held > 4<<20 && held < 6<<20 })
	release()
	eventually(t, "all is given back", func() bool { held, _ := s.bodies.Load(); return held == 0 })
}

package gateway

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/app"
)

func follow(c *client) *stream {
	c.t.Helper()
	changes := c.stream("GET", "/api/changes", "")
	changes.until("ready")
	return changes
}

func TestAChangeReachesThoseItConcernsFromAnyGateway(t *testing.T) {
	s := newSite(t)
	own, others := follow(s.owner), follow(s.other)
	equal(t, own.header.Get("Content-Type"), "text/event-stream; charset=utf-8")
	// The accounts have only just been made, and that may still be on its way.
	next := func(changes *stream) string {
		var topics []string
		for len(topics) == 0 {
			must(0, json.Unmarshal([]byte(changes.until("change").at("")), &topics))
			topics = slices.DeleteFunc(topics, func(topic string) bool { return topic == "account" })
		}
		return strings.Join(topics, " ")
	}
	for _, node := range s.nodes {
		node.app.Changes.Announce(app.TopicMemory, "owner")
		equal(t, next(own), "memory")
		node.app.Changes.Announce(app.TopicPeople, app.Everyone) // which only administrators hear
		node.app.Changes.Announce(app.TopicSkills, app.Everyone)
		equal(t, next(own), "skills")
		equal(t, next(others), "skills")
	}
}

func TestAStreamOfChangesEndsWithItsSessionItsRoleOrTheServer(t *testing.T) {
	s := newSite(t, withAdmin, func(s *site) { s.heartbeat = time.Hour })
	browser := signedIn(s)
	promoted, removed, left := follow(s.owner), follow(s.other), follow(browser)
	browser.do("PATCH", peoplePath+"owner", `{"system_role":"admin"}`).is(200)
	promoted.rest()
	browser.do("DELETE", peoplePath+"other", "").is(200)
	removed.rest()
	browser.post(authPath+"logout", "").is(200)
	left.rest()

	open := follow(s.owner)
	for _, node := range s.nodes {
		node.app.Interrupt(t.Context())
	}
	open.rest()
}

func TestAStreamOfChangesNoticesAnEndThatNobodyAnnounced(t *testing.T) {
	s := newLoneSite(t, func(s *site) { s.heartbeat = 10 * time.Millisecond })
	changes := follow(s.owner)
	changes.until("heartbeat")
	must(0, s.store.RemoveUser(t.Context(), "owner"))
	changes.rest()
}

func TestAUserHasOnlySoManyStreamsOfChanges(t *testing.T) {
	s := newLoneSite(t)
	var last *stream
	for range 32 {
		last = follow(s.owner)
	}
	s.owner.get("/api/changes").is(429, "code", "too_many_browsers")
	follow(s.other)
	last.body.Close()
	eventually(t, "the closed stream's place is free", func() bool {
		response := s.owner.open("GET", "/api/changes", nil)
		response.Body.Close()
		return response.StatusCode == 200
	})
}

//go:build cluster

package gateway

import (
	"errors"
	"strings"
	"testing"

	datastore "github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/pgtest"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/testing/clustertest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// Under this build tag every site and deployment is three gateways on PostgreSQL, behind nginx.
func init() {
	startSite = func(s *site, adjust []func(*site)) {
		database := datastore.Config{URL: pgtest.URL(s.t), PoolSize: 4}
		s.nodes = []*site{s, new(*s), new(*s)}
		s.url = behindProxy(s.t, each(s.nodes, func(node *site) string {
			node.start(database, each(adjust, repeatable))
			return node.direct
		}))
	}
	deployedCluster.config = func(t testing.TB) string { return "database: {url: '" + pgtest.URL(t) + "'}" }
	deployedCluster.serve = func(d *deployment, bundles ...string) (string, func()) {
		urls, kills := make([]string, 3), make([]func(), 3)
		for i := range urls {
			urls[i], kills[i] = d.serveAlone(bundles...)
		}
		return behindProxy(d.t, urls), func() {
			for _, kill := range kills {
				kill()
			}
		}
	}
}

func behindProxy(t testing.TB, urls []string) string {
	url, stop, err := clustertest.Proxy(t.TempDir(), each(urls, func(url string) string { return strings.TrimPrefix(url, "http://") }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

// repeatable lets an adjustment that adds an account find it added by another node.
func repeatable(adjust func(*site)) func(*site) {
	return func(s *site) {
		defer func() {
			p := recover()
			if err, _ := p.(error); p != nil && !errors.Is(err, record.ErrExists) {
				panic(p)
			}
		}()
		adjust(s)
	}
}

// at returns the owner's client for each gateway, past the proxy.
func (s *site) at() (first, second, third *client) {
	clients := each(s.nodes, func(node *site) *client {
		c := *s.owner
		c.base = node.direct
		return &c
	})
	return clients[0], clients[1], clients[2]
}

func TestTheProxyTakesTheGatewaysInTurn(t *testing.T) {
	s := newSite(t)
	for _, node := range s.nodes {
		s.owner.get("/ready").is(200).headers(clustertest.GatewayHeader, strings.TrimPrefix(node.direct, "http://"))
	}
}

func TestAnotherNodeStreamsTheSameEventsEvenInABurst(t *testing.T) {
	s := newSite(t)
	first, second, _ := s.at()
	path, body := s.flooding(3000, 1000)
	here := first.stream("POST", path, body)
	there := second.stream("GET", here.run+"/stream", "")
	equal(t, there.until("metadata").id, here.until("metadata").id)
	close(s.gate)

	text := func(e event) string { return e.id + e.name + string(e.raw) }
	want, got := each(here.rest(), text), each(there.rest(), text)
	equal(t, len(got), 3001)
	equal(t, strings.Join(got, "\n") == strings.Join(want, "\n"), true)
}

func TestAnotherNodeLeavesABusyThreadAloneUnlessToldOtherwise(t *testing.T) {
	s := newSite(t)
	first, second, third := s.at()
	thread := first.thread("t")
	s.held("partial")
	events := first.stream("POST", thread+"/runs/stream", say("first", streamTokens))
	events.until("messages")

	second.post(thread+"/runs", say("second")).refused(409, "busy")
	second.post(thread+"/state", `{"values":{"title":"meddling"}}`).refused(409, "busy")
	second.get(events.run).is(200, "status", "running")
	s.other.get(events.run + "/stream").is(404)

	third.do("DELETE", thread, "").is(200)
	events.until("end")
	for _, c := range []*client{first, second, third} {
		c.get(events.run + "/stream").is(404)
	}
}

func TestANodeThatClosesEndsTheStreamsOnOthers(t *testing.T) {
	s := newSite(t)
	first, second, third := s.at()
	thread := first.thread("t")
	s.held("partial")
	run := first.post(thread+"/runs", say("first", streamTokens)).is(200).header.Get("Content-Location")
	events := second.stream("GET", run+"/stream", "")
	events.until("messages")

	s.nodes[0].app.Runs.Close()
	must(0, s.nodes[0].store.Close())

	events.until("end")
	s.model.Push(modeltest.Say("ok"))
	third.post(thread+"/runs/wait", say("go on")).is(200, "messages.*.content", `["first","partial","go on","ok"]`)
}

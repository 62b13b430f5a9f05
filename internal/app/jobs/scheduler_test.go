package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const namespace = "test.errands"

// server is a store and the errands plugin, with a scheduler once it is started.
type server struct {
	*Scheduler
	t       *testing.T
	options Options
	source  runtime.Source

	lock     sync.Mutex
	ran      []string // the user of each job that has been called
	outcomes []string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newServer(t *testing.T, limits runtime.Limits) *server {
	s := &server{t: t, source: runtime.Source{
		Name: "errands", Path: guesttest.Bundle(t, "testdata/guests/errands"), Grant: hostfuncs.Grant{Jobs: true}, Limits: limits, Required: true,
	}}
	note := func(list *[]string, item string) {
		s.lock.Lock()
		defer s.lock.Unlock()
		*list = append(*list, item)
	}
	db, logger := must(store.Open(t.TempDir())), slog.New(slog.DiscardHandler)
	registry := must(runtime.New(runtime.Options{
		CacheDir: guesttest.CacheDir(t), Storage: db.PluginStorage(), Logger: logger,
		Observe: func(call runtime.Call, _ time.Duration, _ error) {
			if call.Kind == bundle.Job {
				note(&s.ran, call.Principal.UserID)
			}
		},
	}))
	t.Cleanup(func() { _, _ = registry.Close(), db.Close() })
	s.options = Options{Store: db, Registry: registry, Logger: logger, Pace: DefaultPace, Observe: func(_, _ string, late time.Duration, outcome string) {
		if note(&s.outcomes, outcome); late < 0 {
			t.Errorf("a job began %v early", -late)
		}
	}}
	s.load(s.source)
	return s
}

func (s *server) load(sources ...runtime.Source) {
	must(s.options.Registry.Load(s.t.Context(), sources))
	if s.Scheduler != nil {
		s.Wake()
	}
}

func (s *server) start() *server {
	s.Scheduler = Start(s.options)
	s.t.Cleanup(func() { s.Stop(s.t.Context()) })
	return s
}

func (s *server) call(name, user, input string) json.RawMessage {
	return must(s.options.Registry.Call(s.t.Context(), runtime.Call{
		Kind: bundle.Action, Namespace: namespace, Name: name, Input: []byte(input), Principal: identity.Principal{UserID: user},
	}))
}

// schedule has n jobs do an errand now.
func (s *server) schedule(user string, n int, errand string) {
	var jobs []string
	for i := range n {
		jobs = append(jobs, fmt.Sprintf(`{"key":"%d","do":%s}`, i, errand))
	}
	s.call("do", user, `{"schedule":[`+strings.Join(jobs, ",")+`]}`)
}

func (s *server) count(user string) int {
	var counts struct{ N int }
	must(0, json.Unmarshal(s.call("look", user, `{"what":"counts"}`), &counts))
	return counts.N
}

func (s *server) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("gave up waiting until " + what)
		}
	}
}

func (s *server) awaitCount(user string, n int) {
	s.t.Helper()
	s.await(fmt.Sprint(user, " has ", n), func() bool { return s.count(user) == n })
}

func (s *server) awaitOutcome(outcome string) {
	s.t.Helper()
	s.await("an attempt is "+outcome, func() bool {
		s.lock.Lock()
		defer s.lock.Unlock()
		return slices.Contains(s.outcomes, outcome)
	})
}

func queueOf(user string) store.Queue {
	return store.Queue{Caller: hostfuncs.Caller{Namespace: namespace, UserID: user}, Kind: hostfuncs.JobQueue}
}

func (s *server) first(user string) store.Waiting {
	return must(s.options.Store.FirstWaiting(s.t.Context(), queueOf(user)))
}

func (s *server) waiting(user string) []*hostfuncs.Job {
	p, _ := s.options.Registry.Plugin(namespace)
	waiting, _, err := p.Records(user).Jobs(s.t.Context())
	return must(waiting, err)
}

func TestASoonerJobWakesTheScheduler(t *testing.T) {
	s := newServer(t, runtime.Limits{}).start()
	s.call("do", "ann", `{"schedule":[{"key":"late","after_ms":3600000,"do":{"count":"n"}}]}`)
	s.call("do", "ann", `{"schedule":[{"key":"soon","after_ms":50,"do":{"count":"n"}}]}`)
	s.awaitCount("ann", 1)
	if w := s.first("ann"); w.Key != "job/late" || w.Unended != 0 {
		t.Errorf("next is %+v", w)
	}
}

func TestUsersTakeTurns(t *testing.T) {
	s := newServer(t, runtime.Limits{Concurrency: 2})
	s.schedule("a", 8, `{"count":"n"}`)
	s.schedule("b", 3, `{"count":"n"}`)
	s.schedule("c", 1, `{"count":"n"}`)
	s.start().awaitCount("a", 8)
	s.Stop(t.Context())
	if order := strings.Join(s.ran, ""); order != "abcababaaaaa" {
		t.Errorf("the jobs ran for %s", order)
	}
}

func TestAJobThatSchedulesWithoutEndIsContained(t *testing.T) {
	s := newServer(t, runtime.Limits{Concurrency: 2, Jobs: 25})
	s.options.Pace = store.Pace{Burst: 40, Every: time.Hour}
	s.start().schedule("greedy", 1, `{"count":"n","again":3}`)
	s.awaitCount("greedy", 40)
	s.schedule("ann", 5, `{"count":"n"}`)
	s.awaitCount("ann", 5)

	// The pace is stored, so neither a restart nor another gateway gives it a new burst.
	s.Stop(t.Context())
	s.start().schedule("ann", 1, `{"count":"n"}`)
	s.awaitCount("ann", 6)
	if ran, waiting := s.count("greedy"), len(s.waiting("greedy")); ran != 40 || waiting > 25 || waiting < 24 {
		t.Errorf("%d jobs ran, and %d wait", ran, waiting)
	}
}

func TestParkedJobsComeBack(t *testing.T) {
	s := newServer(t, runtime.Limits{})
	s.schedule("ann", 1, `{"count":"n"}`)
	s.schedule("bob", 1, `{"count":"n"}`)
	must(0, s.options.Store.SwitchPlugin(t.Context(), queueOf("bob").Caller, false))
	ungranted, disabled := s.source, s.source
	ungranted.Grant, disabled.Config = hostfuncs.Grant{}, map[string]any{"enabled": false}
	s.load()
	s.start()
	for _, sources := range [][]runtime.Source{nil, {ungranted}, {disabled}} {
		if s.load(sources...); len(s.lanes()) != 0 {
			t.Errorf("the scheduler reads %v", s.lanes())
		}
	}
	s.load(s.source)
	s.awaitCount("ann", 1)
	if w := s.first("bob"); w.Key == "" || w.Unended+w.Postponed != 0 {
		t.Errorf("the job that is switched off is %+v", w)
	}
	must(0, s.options.Store.SwitchPlugin(t.Context(), queueOf("bob").Caller, true))
	s.awaitCount("bob", 1)
	if s.Stop(context.Background()); fmt.Sprint(s.outcomes) != "[ok ok]" {
		t.Errorf("the attempts were %v", s.outcomes)
	}
}

func TestStoppingWaitsForAJobOrLeavesItDue(t *testing.T) {
	s := newServer(t, runtime.Limits{})
	s.schedule("ann", 2, `{"sleep_ms":300,"count":"n"}`)
	s.start().await("it has begun", func() bool { return s.first("ann").Unended == 1 })
	s.Stop(t.Context())
	if n := s.count("ann"); n == 0 || n+len(s.waiting("ann")) != 2 || s.first("ann").Unended != 0 {
		t.Errorf("%d ran, and next is %+v", n, s.first("ann"))
	}

	s.schedule("bob", 1, `{"sleep_ms":25000,"count":"n"}`)
	s.start().await("it has begun", func() bool { return s.first("bob").Unended == 1 })
	now, cancel := context.WithCancel(t.Context())
	cancel()
	s.Stop(now)
	due, _, err := s.Store.DueQueues(t.Context(), namespace, hostfuncs.JobQueue, time.Now(), 9)
	if job := s.waiting("bob")[0]; job.Failures != 0 || s.first("bob").Unended != 0 || !slices.Contains(must(due, err), queueOf("bob")) {
		t.Errorf("the job is %+v, and %v are due", job, due)
	}
}

func TestAJobThatKillsItsGatewayIsPutOff(t *testing.T) {
	s := newServer(t, runtime.Limits{})
	for user, deaths := range map[string]int{"bystander": suspectAfter, "culprit": giveUpAfter} {
		s.schedule(user, 2, `{"count":"n"}`)
		for range deaths { // This is all that a gateway leaves which dies during the job.
			must(s.options.Store.BeginAttempt(t.Context(), queueOf(user), s.first(user), time.Now(), DefaultPace))
		}
	}
	s.start().awaitCount("bystander", 2)
	s.awaitCount("culprit", 1)
	s.awaitOutcome("abandoned")
	if job := s.waiting("culprit")[0]; job.Key != "0" || job.Failures != 1 || !strings.Contains(job.Last.Text, "server stopped") {
		t.Errorf("the job is %+v", job)
	}
}

func TestAnOlderGatewayLeavesAMigratedUsersJobAlone(t *testing.T) {
	s := newServer(t, runtime.Limits{})
	newer := s.source
	newer.Config = map[string]any{"data_version": 2}
	s.load(newer)
	s.schedule("ann", 1, `{"count":"n"}`)
	s.load(s.source)
	s.start().awaitOutcome("postponed")
	s.load(newer)
	s.awaitCount("ann", 1)
	if s.Stop(t.Context()); len(s.ran) != 1 {
		t.Errorf("the handler was called %d times", len(s.ran))
	}
}

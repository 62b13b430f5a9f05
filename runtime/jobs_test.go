package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// errands is the plugin of that name, with a clock that the test moves. It starts at midnight on a Monday.
type errands struct {
	*testRegistry
	source  Source
	elapsed atomic.Int64
	threads startedRuns
}

// startedRuns stands in for a server's conversations, which the gateway's tests have.
type startedRuns struct {
	hostfuncs.Threads
	requests []hostfuncs.RunRequest
}

func (*startedRuns) CheckRun(context.Context, hostfuncs.Caller, hostfuncs.RunRequest) error {
	return nil
}

func (s *startedRuns) StartRun(_ context.Context, _ hostfuncs.Caller, request hostfuncs.RunRequest) error {
	s.requests = append(s.requests, request)
	return nil
}

func openErrands(t *testing.T, limits Limits) *errands {
	e := &errands{source: Source{
		Name: "errands", Path: guesttest.Bundle(t, "testdata/guests/errands"), Limits: limits,
		Grant: hostfuncs.Grant{Jobs: true, Webhooks: true, Threads: hostfuncs.ThreadsRun},
	}}
	url := func(_ context.Context, _ hostfuncs.Caller, _, nonce string) (string, error) { return nonce, nil }
	e.testRegistry = open(t, Options{Services: hostfuncs.Services{Now: e.now, Threads: &e.threads, WebhookURL: url}}, e.source)
	return e
}

func (e *errands) now() time.Time {
	return time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC).Add(time.Duration(e.elapsed.Load()))
}

func (e *errands) configure(config string) {
	source := e.source
	e.check(json.Unmarshal([]byte(config), &source.Config))
	e.mustLoad(source)
}

func (e *errands) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *errands) expect(got any, want string) {
	e.t.Helper()
	if fmt.Sprint(got) != want {
		e.t.Errorf("got %v, want %s", got, want)
	}
}

func errand(user, text string) Call { return action("test.errands", "do", user, text) }

func (e *errands) do(text string) { e.t.Helper(); e.must(errand("ann", text)) }

func (e *errands) refuses(call Call, why string) {
	e.t.Helper()
	_, err := e.Call(e.t.Context(), call)
	if refusal, ok := errors.AsType[*Refusal](err); !ok || !strings.Contains(refusal.Text, why) {
		e.t.Errorf("%.100s: got %#v, %v; want a refusal with %q", call.Input, refusal, err, why)
	}
}

func (e *errands) look(user, what string) string {
	e.t.Helper()
	return e.must(action("test.errands", "look", user, fmt.Sprintf(`{"what":%q,"name":"open"}`, what)))
}

func (e *errands) records() hostfuncs.Records { return e.Plugins()[0].Records("ann") }

func (e *errands) runDue(key string) error {
	return e.RunDue(e.t.Context(), "test.errands", "ann", key)
}

// pass moves the clock on, stopping to run each job at its time, and gives those times.
func (e *errands) pass(d time.Duration) (times []string) {
	for end := e.now().Add(d); ; {
		key, due, err := e.records().Next(e.t.Context())
		if e.check(err); key == "" || due.After(end) {
			e.elapsed.Add(int64(end.Sub(e.now())))
			return times
		}
		e.elapsed.Add(int64(max(due.Sub(e.now()), 0)))
		times = append(times, e.now().Format("Mon 15:04:05"))
		if err := e.runDue(key); !errors.As(err, new(*hostfuncs.JobFailure)) {
			e.check(err)
		}
	}
}

func (e *errands) jobs() (waiting, finished []*hostfuncs.Job) {
	waiting, finished, err := e.records().Jobs(e.t.Context())
	e.check(err)
	return waiting, finished
}

func TestAJobCommitsWithItsCallAndRunsAtItsTime(t *testing.T) {
	e := openErrands(t, Limits{})
	e.refuses(errand("ann", `{"schedule":[{"key":"lost","do":{"count":"lost"}}],"refuse":"no"}`), "no")
	e.do(`{"schedule":[{"key":"a","after_ms":1000,"do":{"count":"replaced"}},{"key":"a","after_ms":60000,"do":{"count":"a"}},
		{"key":"b","at":"2030-01-07T03:00:00+01:00","do":{"count":"b"}},{"key":"past","at":"2001-01-01T00:00:00Z"},{"key":"cancelled"}],"cancel":"cancelled"}`)
	e.check(e.runDue("job/a"))
	e.expect(e.look("ann", "counts")+e.look("bob", "jobs"), "{}[]")
	e.expect(e.pass(time.Hour*24), "[Mon 00:00:00 Mon 00:01:00 Mon 02:00:00]")
	waiting, finished := e.jobs()
	e.expect([]any{e.look("ann", "counts"), len(waiting), len(finished), finished[0].Key, finished[0].Last.OK}, `[{"a":1,"b":1} 0 3 b true]`)
}

func TestAttemptsAtOnceStoreAJobsEffectOnce(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"schedule":[{"key":"once","do":{"sleep_ms":20,"count":"once","file":"x"}},{"key":"daily","cron":"@daily","do":{"sleep_ms":20,"count":"daily"}}]}`)
	e.elapsed.Add(int64(24 * time.Hour))
	var attempts sync.WaitGroup
	for i := range 10 {
		attempts.Go(func() { e.expect(e.runDue([]string{"job/once", "job/daily"}[i%2]), "<nil>") })
	}
	attempts.Wait()
	e.expect(e.look("ann", "counts")+e.look("ann", "data"), `{"daily":1,"once":1}"x"`)
}

func TestAJobThatFailsBacksOffAndIsPaused(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"schedule":[{"do":{"count":"n","refuse":"Connect your account."}}]}`)
	e.expect(e.pass(24*time.Hour), "[Mon 00:00:00 Mon 00:00:30 Mon 00:01:30 Mon 00:03:30 Mon 00:07:30 Mon 00:15:30 Mon 00:31:30 Mon 01:03:30]")
	waiting, _ := e.jobs()
	e.expect([]any{waiting[0].Paused, waiting[0].Last.Text, e.look("ann", "counts")}, "[true Connect your account. {}]")

	// The plugin can start again a job that the host gave up, and a failure that is not a refusal stays private.
	e.do(`{"schedule":[{"do":{"fail":true}}]}`)
	e.expect(e.pass(time.Second), "[Tue 00:00:00]")
	waiting, _ = e.jobs()
	e.expect([]any{waiting[0].Failures, waiting[0].Last.Text}, "[1 ]")
}

func TestAJobThatNeverEndsIsPausedForGood(t *testing.T) {
	e := openErrands(t, Limits{})
	const schedule = `{"schedule":[{"cron":"* * * * *"}]}`
	e.do(schedule)
	for range 3 {
		e.check(e.records().Abandon(t.Context(), "job/do"))
	}
	e.do(schedule)
	e.expect(e.pass(time.Hour), "[]")
}

func TestARepeatingJobCollapsesTheTimesThatItMissed(t *testing.T) {
	e := openErrands(t, Limits{})
	const schedule = `{"schedule":[{"cron":"30 9 * * MON-FRI","zone":"Europe/Paris","do":{"count":"n"}}]}`
	e.do(schedule)
	e.expect(e.pass(48*time.Hour), "[Mon 08:30:00 Tue 08:30:00]")
	e.check(e.records().PauseJob(t.Context(), "do", true))
	e.do(schedule)
	e.expect(e.pass(72*time.Hour), "[]")
	e.check(e.records().PauseJob(t.Context(), "do", false))
	e.expect(e.pass(72*time.Hour), "[Sat 00:00:00 Mon 08:30:00]")

	e.do(`{"schedule":[{"cron":"@daily","do":{"fail":true}}]}`)
	times := e.pass(72 * time.Hour)
	e.expect(times[7:], "[Wed 01:03:30 Thu 00:00:00 Fri 00:00:00]")
}

func TestSchedulingACronLineAgainSkipsNoTimeAndRepeatsNone(t *testing.T) {
	e := openErrands(t, Limits{})
	const schedule = `{"schedule":[{"cron":"@daily","do":{"count":"n","schedule":[{"cron":"@daily","do":{"count":"n"}}]}}]}`
	e.do(schedule)
	e.elapsed.Add(int64(24*time.Hour + time.Second))
	e.do(schedule) // The job is due, and has yet to get its turn.
	e.expect(e.pass(24*time.Hour), "[Tue 00:00:01 Wed 00:00:00]")
	e.do(`{"schedule":[{"cron":"0 9 * * *"}]}`)
	e.expect(e.pass(24*time.Hour), "[Wed 09:00:00]")
}

func TestAJobChangesItselfAndItsUserCanDeleteItWhileItRuns(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"schedule":[{"key":"a","do":{"schedule":[{"key":"a","after_ms":5000}]}},{"key":"b","cron":"* * * * *","do":{"count":"b","cancel":"b"}}]}`)
	e.expect(e.pass(time.Hour), "[Mon 00:00:00 Mon 00:00:05 Mon 00:01:00]")

	e.do(`{"schedule":[{"do":{"count":"dropped"}}]}`)
	err := e.records().Run(t.Context(), "job/do", func(job *hostfuncs.Job, _ int) error {
		e.check(e.records().DeleteJob(t.Context(), "do"))
		call := errand("ann", string(job.Payload))
		call.Kind, call.job = "job", job
		_, err := e.Call(t.Context(), call)
		return err
	})
	e.expect([]any{errors.Is(err, hostfuncs.ErrJobGone), e.look("ann", "counts")}, `[true {"b":1}]`)
	e.expect(errors.Is(e.records().DeleteJob(t.Context(), "do"), hostfuncs.ErrNotFound), "true")
}

func TestAJobThatCannotBeKeptIsRefused(t *testing.T) {
	e := openErrands(t, Limits{Jobs: 2, Storage: 8 << 10})
	for job, why := range map[string]string{
		`{"handler":"none"}`:                                    "declares no job",
		`{"key":"a\nb"}`:                                        "control characters",
		`{"do":[]}`:                                             "JSON object",
		`{"cron":"@daily","after_ms":1}`:                        "one of at, after_ms and cron",
		`{"zone":"UTC"}`:                                        "for a cron line",
		`{"cron":"@daily","zone":"Paris"}`:                      "Europe/Paris",
		`{"at":"2050-01-01T00:00:00Z"}`:                         "ten years",
		`{"key":"a"},{"key":"b"},{"key":"c"}`:                   "limits.jobs",
		`{"do":{"file":"` + strings.Repeat("x", 8<<10) + `"}}`:  "storage is full",
		`{"do":{"file":"` + strings.Repeat("x", 64<<10) + `"}}`: "64 KiB",
	} {
		e.refuses(errand("ann", `{"schedule":[`+job+`]}`), why)
	}
	for range 20 { // Jobs that have finished, or have been ended, give their places and their room back.
		e.do(`{"schedule":[{"key":"a"},{"key":"b","after_ms":5000}]}`)
		e.expect(len(e.pass(time.Second)), "1")
		e.check(e.records().End(t.Context()))
	}
}

func TestWithoutItsGrantEachPowerIsRefused(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"schedule":[{"do":{"count":"n"}}],"runs":[{"prompt":"p"}]}`)
	e.source.Grant = hostfuncs.Grant{}
	e.mustLoad(e.source)
	const why = "is denied: the operator has not granted it"
	for _, text := range []string{`{"schedule":[{}]}`, `{"cancel":"do"}`, `{"revoke":"open"}`, `{"runs":[{"prompt":"p"}]}`} {
		e.refuses(errand("ann", text), why)
	}
	for _, what := range []string{"jobs", "url", "threads", "thread", "file", "run"} {
		e.refuses(action("test.errands", "look", "ann", fmt.Sprintf(`{"what":%q,"name":"open","thread":"t"}`, what)), why)
	}
	e.expect(errors.Is(e.runDue("job/do"), ErrNotGranted), "true")
	e.expect(errors.Is(e.records().RenewWebhook(t.Context(), "open"), hostfuncs.ErrNotFound), "true")
	e.check(e.records().DeleteJob(t.Context(), "do"))
	e.pass(time.Second)
	e.expect([]any{e.look("ann", "counts"), len(e.threads.requests)}, "[{} 0]")
}

func TestRunsAreLimitedInDepthAndByTheDay(t *testing.T) {
	e := openErrands(t, Limits{DailyRuns: 2})
	const run = `{"runs":[{"prompt":"p"}]}`
	at := func(depth int, text string) Call {
		call := errand("ann", text)
		call.Depth = depth
		return call
	}
	e.refuses(at(hostfuncs.MaxDepth, run), "chain of runs")
	// A job keeps the depth of the call that scheduled it, so it is no way around the limit.
	e.must(at(hostfuncs.MaxDepth, `{"schedule":[{"key":"deep","do":`+run+`}]}`))
	e.must(at(1, `{"schedule":[{"key":"shallow","do":`+run+`}]}`))
	e.pass(time.Second)
	e.do(run)
	e.refuses(errand("ann", run), "limits.daily_runs")
	e.must(errand("bob", run))
	e.pass(24 * time.Hour)
	e.do(run)
	e.expect([]int{len(e.threads.requests), e.threads.requests[0].Depth, e.threads.requests[1].Depth}, "[2 2 1]")
}

func TestAUsersSettingsAreTheirsAndFitTheirFields(t *testing.T) {
	e := openErrands(t, Limits{})
	e.configure(`{"repo":"theirs"}`)
	change := func(text string) error {
		var changes map[string]json.RawMessage
		e.check(json.Unmarshal([]byte(text), &changes))
		return e.records().ChangeSettings(t.Context(), changes)
	}
	e.check(change(`{"repo":"mine","pages":3}`))
	for _, bad := range []string{`"site":"x"`, `"enabled":false`, `"none":1`, `"repo":1`, `"repo":"far too long"`, `"pages":1.5`, `"pages":"1"`, `"pages":[]`} {
		if err := change(`{"repo":"changed","pages":9,` + bad + `}`); !errors.Is(err, hostfuncs.ErrInvalid) {
			t.Errorf("%s gives %v", bad, err)
		}
	}
	e.expect(e.look("ann", "settings")+e.look("bob", "settings"), `["mine",3]["theirs",1]`)
	e.check(change(`{"repo":null}`))
	e.expect(e.look("ann", "settings"), `["theirs",3]`)
}

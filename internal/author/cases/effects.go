package cases

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
)

// A wait moves the clock, by a duration or to a time.
type wait struct {
	written string
	by      time.Duration
	to      time.Time
}

func readWait(node yamlNode) wait {
	w := wait{written: node.text()}
	var err error
	if days, inDays := strings.CutSuffix(w.written, "d"); inDays {
		w.by, err = time.ParseDuration(days + "h")
		w.by = 24 * min(w.by, 100*366*time.Hour)
	} else if w.by, err = time.ParseDuration(w.written); err != nil {
		w.to, err = time.Parse(time.RFC3339, w.written)
	}
	if node.given() && (err != nil || w.by < 0) {
		node.failf("expected a duration such as 90s, 1h30m or 7d, or a time such as 2027-01-04T09:00:00Z")
	}
	return w
}

func (w wait) String() string { return "wait " + w.written }

func (w wait) run(ctx context.Context, s *session, _ visitor) error {
	now := s.server.Now()
	if !w.to.IsZero() && w.to.Before(now) {
		return fmt.Errorf("the clock is at %s, and can't go back; start it earlier with now", now.Format(time.RFC3339))
	}
	return s.waitUntil(ctx, cmp.Or(w.to, now.Add(w.by)))
}

func (s *session) waitUntil(ctx context.Context, t time.Time) error {
	attempts, err := s.server.Wait(ctx, s.plugin, t)
	s.attempts = append(s.attempts, attempts...)
	return err
}

// effects are what a step must have done besides its result. Each is a list that is matched as
// contains is, or the length of one. Nil is no demand.
type effects struct{ jobs, ran, runs, presented json.RawMessage }

func readEffects(node yamlNode) effects {
	read := func(key string) json.RawMessage {
		n := node.get(key)
		text := n.asJSON()
		if _, err := strconv.ParseUint(string(text), 10, 32); err != nil && n.given() && n.Kind != yamlfile.List {
			n.failf("expected a list, or the number of its items")
		}
		return text
	}
	return effects{read("jobs"), read("ran"), read("runs"), read("presented")}
}

func (e effects) check(ctx context.Context, s *session, user string, runs []standin.Run) error {
	listsAttempts := strings.HasPrefix(string(e.ran), "[")
	for _, a := range s.attempts {
		if !a.OK && !listsAttempts {
			return fmt.Errorf("the job %s failed; if it should, list it in ran with ok: false: %s", a.Key, describe(a.Err))
		}
	}
	jobs, _, err := s.plugin.Records(user).Jobs(ctx)
	if err != nil {
		return err
	}
	type shown struct { // It has the members that a job leaves out when they are zero.
		*hostfuncs.Job
		Paused   bool `json:"paused"`
		Failures int  `json:"failures"`
	}
	var waiting []shown
	for _, job := range jobs {
		waiting = append(waiting, shown{job, job.Paused, job.Failures})
	}
	var presented []string
	for _, name := range s.presented {
		presented = append(presented, strings.TrimPrefix(name, threadfiles.Mount+"/"))
	}
	return cmp.Or(
		checkList(s.saved, "the jobs that ran differ", e.ran, s.attempts),
		checkList(s.saved, "the user's waiting jobs differ", e.jobs, waiting),
		checkList(s.saved, "the runs that were started differ", e.runs, runs),
		checkList(s.saved, "the presented files differ", e.presented, presented),
	)
}

func checkList[T any](s saved, title string, written json.RawMessage, items []T) error {
	if written == nil {
		return nil
	}
	got := decode(encode(append([]T{}, items...)))
	if length, err := strconv.Atoi(string(written)); err == nil {
		if length != len(items) {
			return fmt.Errorf("%s: expected %d, but there are %d: %.2000s", title, length, len(items), encode(got))
		}
		return nil
	}
	want, err := s.fill(written)
	if err != nil {
		return err
	}
	return diff(title, indent(want), indent(project(got, want)))
}

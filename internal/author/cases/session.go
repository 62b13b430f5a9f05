package cases

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// A session is one case under way.
type session struct {
	*Runner
	Case
	plugin  standin.Plugin
	dir     string // stands for the server's data folder
	network *network
	model   script
	saved   saved

	// These are of the step that is being taken.
	attempts  []standin.Attempt
	presented []string
}

func newSession(r *Runner, c Case, dir string) *session {
	p := r.registry.Plugins()[0]
	plugin := standin.Plugin{Contribution: p.Contribution(), Grant: p.Grant(), Records: p.Records}
	plugin.RunDue = func(ctx context.Context, userID, key string) error {
		return r.registry.RunDue(ctx, plugin.Namespace, userID, key)
	}
	return &session{Runner: r, Case: c, plugin: plugin, dir: dir, network: &network{exchanges: c.http, used: map[*exchange]bool{}}, saved: saved{}}
}

func (s *session) run(ctx context.Context) (line int, err error) {
	s.transport.RoundTripper = s.network
	s.server.Reset(s.now, s.model.answer)
	ctx = internalapi.WithWallClock(ctx, s.server.Now)
	for _, id := range slices.Sorted(maps.Keys(s.users)) {
		if err := s.enrol(ctx, id, s.users[id]); err != nil {
			return s.users[id].line, fmt.Errorf("user %s: %w", id, err)
		}
	}
	for _, step := range s.steps {
		if err := s.take(ctx, step); err != nil {
			return step.line, fmt.Errorf("%s: %w", step.doing, err)
		}
	}
	if e := s.network.unused(); e != nil {
		return e.line, fmt.Errorf("the plugin never sent %s %s", e.method, e.url)
	}
	return 0, nil
}

// take does what the step says and then, as a server would, runs whatever is due.
func (s *session) take(ctx context.Context, step step) error {
	v, err := s.visit(step.user, step.thread)
	if err != nil {
		return err
	}
	before, runsBefore := len(s.log.String()), len(s.server.Runs())
	s.attempts, s.presented = nil, nil
	s.model.start(step.model)
	err = step.doing.run(ctx, s, v)
	if err == nil {
		err = s.waitUntil(ctx, s.server.Now())
	}
	// A request with no answer explains whatever else went wrong.
	if err := cmp.Or(s.network.unanswered(), s.model.unanswered(), err); err != nil {
		return err
	}
	if err := cmp.Or(step.effects.check(ctx, s, step.user, s.server.Runs()[runsBefore:]), s.model.unused()); err != nil {
		return err
	}
	if !strings.Contains(s.log.String()[before:], step.log) {
		return fmt.Errorf("expected %q in the log", step.log)
	}
	for _, f := range step.files {
		if err := f.check(v.folders, s.File); err != nil {
			return err
		}
	}
	return nil
}

// A visitor is a user in a conversation.
type visitor struct {
	principal identity.Principal
	thread    string
	folders   hostfuncs.Folders
}

// visit gives each conversation its own copy of the case's files, at its first step.
func (s *session) visit(user, thread string) (visitor, error) {
	files := threadfiles.Store{Dir: s.dir}.Of(user, thread)
	v := visitor{s.users[user].principal, thread, hostfuncs.Folders{UserData: files.HostDir(), Skills: s.skills()}}
	v.principal.UserID = user
	s.server.Meet(user)
	if _, err := os.Stat(v.folders.UserData); err == nil {
		return v, nil
	}
	err := cmp.Or(files.Create(), os.MkdirAll(s.skills(), 0o700))
	for _, f := range s.files {
		err = cmp.Or(err, f.write(v.folders, s.File))
	}
	return v, err
}

func (s *session) skills() string { return filepath.Join(s.dir, "skills") }

func (s *session) handlers() string {
	var names []string
	for _, h := range s.plugin.Handlers {
		names = append(names, string(h.Kind)+" "+h.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

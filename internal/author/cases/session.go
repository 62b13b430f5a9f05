package cases

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// A session is one case under way.
type session struct {
	*Runner
	Case
	plugin  *bundle.Contribution
	dir     string // stands for the server's data folder
	network *network
	saved   saved
}

func newSession(r *Runner, c Case, dir string) *session {
	return &session{r, c, r.registry.Plugins()[0].Contribution(), dir, &network{exchanges: c.http, used: map[*exchange]bool{}}, saved{}}
}

func (s *session) run(ctx context.Context) (line int, err error) {
	s.transport.RoundTripper = s.network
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

func (s *session) take(ctx context.Context, step step) error {
	v, err := s.visit(step.user, step.thread)
	if err != nil {
		return err
	}
	before := len(s.log.String())
	err = step.doing.run(ctx, s, v)
	// A request with no answer explains whatever else went wrong.
	if err := cmp.Or(s.network.unanswered(), err); err != nil {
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
	v := visitor{s.users[user], thread, hostfuncs.Folders{UserData: files.HostDir(), Skills: s.skills()}}
	v.principal.UserID = user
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

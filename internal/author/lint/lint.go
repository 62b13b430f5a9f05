// Package lint is the work of `deerflow plugin validate`. Errors come from the
// server's own loader, so a bundle with none loads. Warnings are about what would
// break later, and are found by reading: no browser code is run.
package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Options configure Check.
type Options struct {
	// Strict makes a bundle with a warning invalid.
	Strict bool
	// Ignore lists the ids of warnings to leave out.
	Ignore []string
	// GrantFile is where the sources' grants were written. If there is one, a
	// permission that it does not grant is a warning.
	GrantFile string
}

// Report is what is wrong with one bundle. Its JSON is a public format.
type Report struct {
	Bundle    string            `json:"bundle"`
	Valid     bool              `json:"valid"`
	Namespace string            `json:"namespace,omitempty"`
	Errors    []*bundle.Problem `json:"errors"`
	Warnings  []*bundle.Problem `json:"warnings"`

	found  *runtime.Examination
	ignore []string
	counts map[string]int // of warnings, by rule
}

// maxPerRule is how many warnings of one rule a report holds.
const maxPerRule = 50

// Check gives a report for each source, in order, as if they were loaded together.
func Check(ctx context.Context, registry *runtime.Registry, sources []runtime.Source, o Options) ([]*Report, error) {
	reports := make([]*Report, len(sources))
	var checks errgroup.Group
	checks.SetLimit(4)
	for i, source := range sources {
		checks.Go(func() (err error) {
			reports[i], err = checkOne(ctx, registry, source, o)
			return cmp.Or(ctx.Err(), err)
		})
	}
	if err := checks.Wait(); err != nil {
		return nil, err
	}
	var loaded []*bundle.Contribution
	for _, r := range reports {
		if len(r.Errors) == 0 {
			r.Namespace = r.found.Contribution.Namespace
			r.conflicts(loaded)
		}
		if len(r.Errors) == 0 {
			loaded = append(loaded, r.found.Contribution)
		}
		r.Valid = len(r.Errors) == 0 && (!o.Strict || len(r.Warnings) == 0)
	}
	return reports, nil
}

func checkOne(ctx context.Context, registry *runtime.Registry, source runtime.Source, o Options) (*Report, error) {
	found, err := registry.Examine(ctx, source)
	if err != nil {
		found = &runtime.Examination{Problems: []*bundle.Problem{
			{Rule: bundle.RuleNotBundle.ID, Message: bundle.RuleNotBundle.Message, Place: source.Path, Fix: err.Error()},
		}}
	}
	r := &Report{
		Bundle: source.Path, Errors: append([]*bundle.Problem{}, found.Problems...), Warnings: []*bundle.Problem{},
		found: found, ignore: o.Ignore, counts: map[string]int{},
	}
	if found.Contribution != nil {
		if err := r.browserCode(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Path, err)
		}
		r.schemas()
		r.permissions()
		r.slowPath()
	}
	if len(r.Errors) == 0 {
		r.operator(source, o.GrantFile)
	}
	return r, nil
}

func (r *Report) conflicts(earlier []*bundle.Contribution) {
	for _, other := range earlier {
		if p, ok := errors.AsType[*bundle.Problem](bundle.Conflict(other, r.found.Contribution)); ok {
			p.File, p.Line = r.found.Bundle.Locate(p.Place)
			r.Errors = append(r.Errors, p)
			return
		}
	}
}

// spot is where a warning is, as a Problem has it.
type spot struct {
	file  string
	line  int
	place string
}

// declared is the spot of a key of the declaration.
func (r *Report) declared(key string) spot {
	file, line := r.found.Bundle.Locate(key)
	if line == 0 {
		return spot{file, 0, "install: " + key}
	}
	return spot{file, line, file + ": " + key}
}

func (r *Report) warn(broken bundle.Rule, at spot, fix string, args ...any) {
	if r.counts[broken.ID] == maxPerRule || slices.Contains(r.ignore, broken.ID) {
		return
	}
	p := &bundle.Problem{Rule: broken.ID, Message: broken.Message, File: at.file, Line: at.line, Place: at.place, Fix: fmt.Sprintf(fix, args...)}
	if !slices.ContainsFunc(r.Warnings, func(earlier *bundle.Problem) bool { return earlier.Place == p.Place && earlier.Fix == p.Fix }) {
		r.counts[broken.ID]++
		r.Warnings = append(r.Warnings, p)
	}
}

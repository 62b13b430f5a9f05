package runtime

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Examination is all that the runtime found when it tried to load a bundle.
type Examination struct {
	// Problems are the reasons why it does not load. With none, it does.
	Problems []*bundle.Problem
	// Bundle is nil if it could not be opened.
	Bundle *bundle.Bundle
	// Contribution is nil if there is no declaration to read, and incomplete if there are Problems.
	Contribution *bundle.Contribution
	// Imports names the functions that the module imports. It is nil unless the module started.
	Imports []string
	// Unresettable says why every call needs a new instance, if it does.
	Unresettable string

	moduleRan bool
}

// Examine loads a source as Load does, but finds every problem and not just the
// first, and leaves the registry as it is. It does not hold the source to its
// TrustedKeys, Namespace or Validate. Its error is for a failure that is no fault
// of the bundle's.
func (r *Registry) Examine(ctx context.Context, source Source) (*Examination, error) {
	e := &Examination{}
	p, err := r.load(ctx, source, e)
	if err == nil {
		p.close()
	}
	problem, isProblem := errors.AsType[*bundle.Problem](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil || len(e.Problems) > 0:
	case isProblem:
		e.Problems = []*bundle.Problem{problem}
	case e.Bundle == nil:
		return nil, err
	default:
		e.blameModule(err, source.Config)
	}
	return e, nil
}

func (e *Examination) check(installed []byte, config map[string]any, handler func(export string) error) {
	e.Contribution, e.Problems = e.Bundle.Check(installed, config, handler)
}

// fileAndLine finds where an engine says that a script failed.
var fileAndLine = regexp.MustCompile(`([^\s:]+):(\d{1,9}): `)

// blameModule records why the module failed, and checks plugin.json without it.
func (e *Examination) blameModule(err error, config map[string]any) {
	broken, file := bundle.RuleWasm, e.Bundle.WasmName()
	if e.moduleRan {
		broken = bundle.RuleStart
	}
	if e.Bundle.HasPluginJSON() {
		e.check(nil, config, func(string) error { return nil })
	}
	first := &bundle.Problem{Rule: broken.ID, Message: broken.Message, File: file, Place: file, Fix: err.Error()}
	if at := fileAndLine.FindStringSubmatch(first.Fix); at != nil && e.Bundle.Source() != nil && e.Bundle.Source().Files[at[1]] != nil {
		first.File, first.Place = at[1], at[1]+":"+at[2]
		first.Line, _ = strconv.Atoi(at[2])
	}
	e.Problems = append([]*bundle.Problem{first}, e.Problems...)
}

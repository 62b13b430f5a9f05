package runtime

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/bundlefile"
	"github.com/deerflow-wasm/deerflow/internal/rule"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// examination is what a load has found so far.
type examination struct {
	*bundlefile.Examination
	schemas   map[string]*schema.Schema
	moduleRan bool
}

func (e *examination) check(installed []byte, config map[string]any, handler func(export string) error) {
	declared, problems := e.Bundle.Check(installed, config, handler)
	e.Contribution, e.schemas, e.Problems = &declared.Contribution, declared.Schemas, problems
}

// Examine loads a source exactly as Load does, but finds every problem and not
// just the first, and leaves the registry as it is. Its error is for what is no
// fault of the bundle's.
//
// It is for `deerflow plugin validate`, and is no part of the API.
func (r *Registry) Examine(ctx context.Context, source Source, into *bundlefile.Examination) error {
	e := &examination{Examination: into}
	p, err := r.examine(ctx, source, e)
	if err == nil {
		p.close()
	}
	problem, isProblem := errors.AsType[*bundle.Problem](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || len(e.Problems) > 0:
	case isProblem:
		e.Problems = []*bundle.Problem{problem}
	case e.Bundle == nil:
		return err
	default:
		e.blameModule(err, source.Config)
	}
	return nil
}

// blameModule records why the module failed, and checks plugin.json without it.
func (e *examination) blameModule(err error, config map[string]any) {
	broken, file := rule.Wasm, e.Bundle.WasmName()
	if e.moduleRan {
		broken = rule.Start
	}
	if e.Bundle.HasPluginJSON() {
		e.check(nil, config, func(string) error { return nil })
	}
	first := &bundle.Problem{Rule: broken.ID, Message: broken.Message, File: file, Place: file, Fix: err.Error()}
	e.Problems = append([]*bundle.Problem{first}, e.Problems...)
}

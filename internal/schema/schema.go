// Package schema checks untrusted JSON against untrusted JSON Schemas.
//
// A schema is always read as draft 2020-12 and must be inline. References are
// refused, and $schema and $id are ignored, so nothing is ever fetched.
//
// The validator cannot be interrupted, so it is only started on work that is
// known to be small. Without references, it applies each subschema to each value
// at most once. Validate adds up the cost of all those pairs first, and refuses
// an input whose total is over a fixed budget.
package schema

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The limits on a schema. A Compiler's schemas share the last two.
const (
	maxBytes           = 64 << 10
	maxSubschemas      = 1024
	maxLocationBytes   = 512 // of a subschema's JSON pointer, which the validator stores and compares
	maxTotalSubschemas = 8192
	maxTotalPatterns   = 1 << 16 // in instructions, about one per character once repeats are written out
)

// ErrTooCostly is Validate's refusal of an input that would take too long to check.
var ErrTooCostly = errors.New("checking this input against the schema would take too long; send less, or simplify the schema")

// costly holds a token for each large validation under way, which bounds their
// memory and leaves processors for everything else. Small ones never wait.
var costly = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	root *jsonschema.Schema
}

// Compiler compiles the schemas of one plugin, and bounds the memory that they
// take together. The zero value is ready to use.
type Compiler struct {
	subschemas   int
	patterns     map[string]*pattern
	patternsSize int
}

// Compile checks that text is a valid inline schema within the limits.
func (c *Compiler) Compile(text []byte) (*Schema, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the schema is %d bytes, and the limit is %d KiB", len(text), maxBytes>>10)
	}
	doc, err := decode(text)
	if err != nil {
		return nil, err
	}
	walk := inliner{compiler: c}
	if err := walk.visit(doc, ""); err != nil {
		return nil, err
	}

	const name = "urn:deerflow:schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(nil) // the default one reads files
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) { return c.pattern(source) })
	if err := compiler.AddResource(name, doc); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(name)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, fmt.Errorf("not valid in draft 2020-12: %w", summarize(invalid.Err))
	} else if err != nil {
		return nil, err
	}
	replaceUniqueItems(root)
	return &Schema{root}, nil
}

// IsObject reports whether the schema's own type is "object" and nothing else.
func (s *Schema) IsObject() bool {
	return s.root.Types != nil && s.root.Types.String() == "[object]"
}

// HasProperty reports whether the schema's own "properties" has the name.
func (s *Schema) HasProperty(name string) bool {
	return s.root.Properties[name] != nil
}

// Validate checks a JSON text against the schema. The error is short whatever
// the input, and names the first few places that fail.
func (s *Schema) Validate(ctx context.Context, input []byte) error {
	value, err := decode(input)
	if err != nil {
		return err
	}
	var m meter
	m.apply(s.root, value, 0)
	if m.spent > budget {
		return ErrTooCostly
	}
	if m.spent > smallCost {
		select {
		case costly <- struct{}{}:
			defer func() { <-costly }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := s.root.Validate(value); err != nil {
		return summarize(err)
	}
	return nil
}

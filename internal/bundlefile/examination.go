package bundlefile

import "github.com/deerflow-wasm/deerflow/runtime/bundle"

// Examination is all that the runtime found when it tried to load a bundle.
type Examination struct {
	// Problems are the reasons why it does not load. With none, it does.
	Problems []*bundle.Problem
	// Bundle is nil if it could not be opened.
	Bundle *Bundle
	// Contribution is nil if there is no declaration to read, and incomplete if there are Problems.
	Contribution *bundle.Contribution
	// Imports names the functions that the module imports. It is nil unless the module started.
	Imports []string
	// Unresettable says why every call needs a new instance, if it does.
	Unresettable string
}

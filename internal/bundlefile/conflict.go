package bundlefile

import (
	"github.com/deerflow-wasm/deerflow/internal/rule"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Conflict says why b cannot be loaded beside a, or gives nil.
func Conflict(a, b *bundle.Contribution) error {
	if a.Namespace == b.Namespace {
		return problem(rule.DuplicateNamespace, outside("namespace"),
			"another plugin has %q; load only one of them, or change one's namespace", a.Namespace)
	}
	if a.Frontend != nil && b.Frontend != nil && a.Frontend.Module == b.Frontend.Module {
		return problem(rule.DuplicateModule, outside("frontend.module"),
			"%s has %q too; load only one of them, or change one's module", a.Namespace, a.Frontend.Module)
	}
	return nil
}

package bundle

// Conflict says why b cannot be loaded beside a, or gives nil.
func Conflict(a, b *Contribution) error {
	if a.Namespace == b.Namespace {
		return problem(ruleDuplicateNamespace, outside("namespace"),
			"another plugin has %q; load only one of them, or change one's namespace", a.Namespace)
	}
	if a.Frontend != nil && b.Frontend != nil && a.Frontend.Module == b.Frontend.Module {
		return problem(ruleDuplicateModule, outside("frontend.module"),
			"%s has %q too; load only one of them, or change one's module", a.Namespace, a.Frontend.Module)
	}
	return nil
}

package sandbox

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

// Excerpt gives the start of a guest's text, fit for an error: it holds nothing
// that a terminal would act on.
func Excerpt(text []byte) string {
	const most = 2 << 10
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r < 0xa0 {
			return '\uFFFD'
		}
		return r
	}, strings.TrimSpace(string(text[:min(len(text), most)])))
}

// engineError is an error of wazero's. It repeats the module's names for its
// functions and exports, so it is a guest's text too.
type engineError struct{ error }

func (e engineError) Error() string { return Excerpt([]byte(e.error.Error())) }
func (e engineError) Unwrap() error { return e.error }

// wrongType matches wazero's error for an import, which has no type to test for.
var wrongType = regexp.MustCompile(`import func\[(\S+)\.(\w+)\]: signature mismatch: (\w+)_(\w+) != (\w+)_(\w+)`)

// explainLink gives an import of the wrong type in the terms of the original module.
func explainLink(err error) error {
	m := wrongType.FindStringSubmatch(err.Error())
	if m == nil {
		return engineError{err}
	}
	list := func(types string) string { // such as i64i32, or v for none
		return strings.TrimSuffix(strings.NewReplacer("32", "32 ", "64", "64 ").Replace(strings.TrimSuffix(types, "v")), " ")
	}
	return fmt.Errorf("module imports %q from %s with the type (%s) → (%s); declare it as (%s) → (%s)",
		m[2], strings.Replace(m[1], prepare.ModuleOwnEnv, prepare.ModuleEnv, 1), list(m[3]), list(m[4]), list(m[5]), list(m[6]))
}

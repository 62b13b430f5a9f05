//go:build npm

package conformance

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestTypeScriptExampleWithPackages(t *testing.T) {
	passes(t, guesttest.Script(t, "examples/reading-list"), "../../examples/reading-list/tests")
}

package runtime

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// BenchmarkTypeScriptCall is BenchmarkCall's small call, in both languages.
func BenchmarkTypeScriptCall(b *testing.B) {
	race(b, "summarise", note, summary, "isolated")
	b.Run("typescript", func(b *testing.B) {
		r := open(b, Options{}, Source{Path: guesttest.Script(b, "testdata/guests/scriptbench")})
		repeat(b, r.caller("summarise"), note, summary)
	})
}

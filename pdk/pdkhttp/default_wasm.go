//go:build wasip1

package pdkhttp

import (
	"net/http"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// In the sandbox there is one call at a time, and any Call reaches it.
func init() {
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		divert(standard, new(pdk.Call))
	}
}

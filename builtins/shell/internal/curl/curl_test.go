package curl

import (
	"io"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/pdk"
)

// Whatever the values, curl ends with a status, and asks the host for nothing but HTTP.
func FuzzValues(f *testing.F) {
	f.Add(`a="b\"c";type=text/plain; charset=x;filename=y`, "X: 1", `%{http_code}%header{a}\n%%%{`, "u:p@a.example/../b?c={{secret:K}}")
	f.Add("a=;", ";", "%{}", "[::1")
	f.Fuzz(func(t *testing.T, field, header, format, address string) {
		if strings.ContainsAny(field+header+format, "@<") || strings.HasPrefix(address, "-") {
			return // These name files and options.
		}
		p := &proc.Proc{
			Ctx: t.Context(), Args: []string{"-F", field, "-H", header, "-w", format, address},
			Env: func() []string { return nil }, Stdout: io.Discard, Stderr: io.Discard,
		}
		p.Run(Command(func(r pdk.Request) (pdk.Response, error) {
			if !strings.HasPrefix(r.URL, "http://") && !strings.HasPrefix(r.URL, "https://") {
				t.Errorf("the URL is %q", r.URL)
			}
			return pdk.Response{Status: 200}, nil
		}))
	})
}

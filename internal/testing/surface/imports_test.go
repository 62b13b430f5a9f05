package surface

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// Each import here would cost every program that uses the package build time and size.
func TestHeavyImportsStayOut(t *testing.T) {
	const (
		openAI    = "github.com/openai"
		anthropic = "github.com/anthropics"
		gin       = "github.com/gin-gonic"
		router    = "github.com/go-chi"
		cobra     = "github.com/spf13/cobra"
		oras      = "oras.land"
	)
	for _, c := range []struct {
		pkg, goos    string
		needs, lacks []string
	}{
		{"./pdk", "wasip1", []string{"encoding/json"}, []string{"net/http", "crypto/tls", "regexp", "golang.org", "github.com/tetratelabs", module + "/runtime", module + "/internal"}},
		{"./runtime", "", []string{"github.com/tetratelabs/wazero"}, []string{
			openAI, anthropic, gin, router, cobra, oras, "github.com/jackc", "go.etcd.io", "github.com/modelcontextprotocol", "github.com/prometheus",
			"go.opentelemetry.io/otel/sdk", "google.golang.org/grpc", "github.com/klippa-app", module + "/agent",
		}},
		{".", "", []string{module + "/internal/app"}, []string{openAI, gin, router, cobra, oras}},
		{"./cmd/deerflow", "", []string{router + "/chi/v5"}, []string{openAI, gin}},
	} {
		cmd := exec.Command("go", "list", "-deps", c.pkg)
		cmd.Dir, cmd.Stderr = guesttest.Root(), os.Stderr
		if c.goos != "" {
			cmd.Env = append(os.Environ(), "GOOS="+c.goos, "GOARCH=wasm")
		}
		output, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		linked := strings.Fields(string(output))
		for _, path := range c.needs {
			if !slices.Contains(linked, path) {
				t.Errorf("%s doesn't link %s, so this test looks at the wrong thing", c.pkg, path)
			}
		}
		for _, heavy := range c.lacks {
			if slices.ContainsFunc(linked, func(path string) bool { return strings.HasPrefix(path+"/", heavy+"/") }) {
				t.Errorf("%s links %s", c.pkg, heavy)
			}
		}
	}
}

package lint

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// odd gives a report on a bundle whose path and message need escaping, in a checkout.
func odd(t *testing.T, format string) string {
	top := t.TempDir()
	t.Setenv("GITHUB_WORKSPACE", top)
	path := filepath.Join(top, "plugins", "a, 100% #1")
	must(t, os.CopyFS(path, os.DirFS(page(t, files{"ui/index.mjs": "\nimport '50%\\n::error::x';" + goodExport}))))
	var out bytes.Buffer
	must(t, Formats[format](&out, check(t, Options{Strict: true}, path), "1.2.3"))
	return out.String()
}

func TestAnAnnotationIsOneCommandWithAPathInTheCheckout(t *testing.T) {
	const want = `::warning file=plugins/a%2C 100%25 #1/ui/index.mjs,line=2,title=import-bare::` +
		`The browser cannot resolve a bare import (ui/index.mjs:2): "50%25\n::error::x" names a package`
	if got := odd(t, "github"); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestASARIFResultNamesItsRuleFileAndLine(t *testing.T) {
	run := gjson.Get(odd(t, "sarif"), "runs.0")
	for path, want := range map[string]string{
		"tool.driver.version": "1.2.3", "results.#": "1", "results.0.ruleId": "import-bare", "results.0.level": "warning",
		"tool.driver.rules." + run.Get("results.0.ruleIndex").String() + ".id": "import-bare",
		"results.0.locations.0.physicalLocation.artifactLocation.uri":          "plugins/a,%20100%25%20%231/ui/index.mjs",
		"results.0.locations.0.physicalLocation.region.startLine":              "2",
	} {
		if got := run.Get(path).String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

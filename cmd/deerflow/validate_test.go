//go:build unix

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// runAction runs the validating step of action.yml, as GitHub's runner would.
func runAction(d *deployment, with map[string]string) (output string, passed bool) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(guesttest.Root(), "action.yml"))
	must(d.t, err)
	must(d.t, yaml.Unmarshal(text, &action))
	step := action.Runs.Steps[len(action.Runs.Steps)-1]
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Env = d.dir, append([]string{"GITHUB_WORKSPACE=" + d.dir}, goEnv...)
	for variable, value := range step.Env {
		for name, input := range action.Inputs {
			value = strings.ReplaceAll(value, "${{ inputs."+name+" }}", cmp.Or(with[name], input.Default))
		}
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	printed, err := cmd.CombinedOutput()
	return string(printed), err == nil
}

func TestTheGitHubAction(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	for to, from := range map[string]string{".": "valid", "my plugins/a": "valid", "my plugins/b": "inner-html", "broken": "namespace"} {
		must(t, os.CopyFS(d.path(to), os.DirFS(filepath.Join(guesttest.Root(), "testdata", "bundles", from))))
	}
	const warning = "::warning file=my plugins/b/index.mjs,line=2,title=inner-html::"
	for _, c := range []struct {
		with   map[string]string
		passes bool
		says   string
	}{
		{nil, true, ".: ok: acme.valid"},
		{map[string]string{"bundles": "my plugins/*"}, true, warning},
		{map[string]string{"bundles": "my plugins/*", "strict": "true"}, false, warning},
		{map[string]string{"bundles": "my plugins/*", "strict": "true", "ignore": "slow-path, inner-html"}, true, "my plugins/b: ok"},
		{map[string]string{"bundles": ".\nbroken\n", "sarif-file": "out.sarif"}, false, "::error file=broken/plugin.json,line=2,title=namespace::"},
		{map[string]string{"bundles": "dist/*.zip"}, false, "no such file or folder"},
		{map[string]string{"bundles": "$(echo .)"}, false, "no such file or folder"},
		{map[string]string{"plugin-config": "gone.yaml"}, false, "gone.yaml"},
		{map[string]string{"bundles": "my plugins", "build": "true"}, false, "Cargo.toml"},
	} {
		if output, passed := runAction(d, c.with); passed != c.passes || !strings.Contains(output, c.says) {
			t.Errorf("%q: passed is %v, with\n%s\nwant %v and %q", c.with, passed, output, c.passes, c.says)
		}
	}
	sarif, err := os.ReadFile(d.path("out.sarif"))
	must(t, err)
	expectContains(t, string(sarif), `"uri": "broken/plugin.json"`)
}

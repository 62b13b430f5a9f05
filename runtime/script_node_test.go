//go:build npm

package runtime

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestTypeScriptHasTheWebAPIsOfNode(t *testing.T) {
	code, err := os.ReadFile(filepath.Join(guesttest.Root(), "testdata/guests/script/web.js"))
	if err != nil {
		t.Fatal(err)
	}
	printed, err := exec.Command("node", "-e", string(code)+"observe().then((all) => console.log(JSON.stringify(all)))").Output()
	if err != nil {
		t.Fatal(err)
	}
	r := open(t, Options{}, Source{Path: guesttest.Script(t, "testdata/guests/script")})
	var want, got []string
	_ = json.Unmarshal(printed, &want)
	_ = json.Unmarshal([]byte(r.must(script(string(code)+"return observe()"))), &got)
	if len(want) < 1000 || len(got) != len(want) {
		t.Fatalf("Node gave %d results, and the kit %d", len(want), len(got))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("\n kit: %s\nNode: %s", got[i], want[i])
		}
	}
}

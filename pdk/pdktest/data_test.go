package pdktest_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

func TestDataIsEachUsersOwnAndKeepsOnlyWhatSucceeded(t *testing.T) {
	for _, start := range []string{"", "installed:"} {
		var kept string // the name that Install got
		note := func(c *pdk.Call, in struct{ Text string }) (string, error) {
			name := kept
			if name == "" {
				name = c.Path("/data/notes/diary")
			}
			text, _ := os.ReadFile(name) // There is none at first.
			text = append(text, in.Text...)
			err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, text, 0o600), os.Mkdir(c.Path("/tmp/new"), 0o700))
			switch in.Text {
			case "fail":
				err = errors.New("it broke")
			case "clear":
				err = os.RemoveAll(filepath.Dir(name))
			}
			return string(text), err
		}
		plugin := pdk.Plugin{Namespace: "test.data", Title: "Data", Handlers: []pdk.Handler{pdk.Action("note", note)}}
		if start != "" {
			plugin.Install = func(p *pdk.Plugin, _ json.RawMessage) error {
				kept = p.Path("/data/notes/diary")
				return errors.Join(os.Mkdir(filepath.Dir(kept), 0o700), os.WriteFile(kept, []byte(start), 0o600))
			}
		}
		host := pdktest.New(t, plugin, pdktest.Options{StorageQuota: 1000})
		for _, step := range [][3]string{
			{"ann", "a", start + "a"}, {"ann", "fail", "it broke"}, {"bob", "b", start + "b"},
			{"ann", strings.Repeat("x", 1000), "over a limit"}, {"ann", "clear", start + "aclear"}, {"ann", "c", "c"},
		} {
			var got string
			if err := host.As(step[0]).Action("note", map[string]string{"Text": step[1]}, &got); errors.Is(err, pdk.ErrLimit) {
				got = pdk.ErrLimit.Error()
			} else if err != nil {
				got = err.Error()
			}
			if got != step[2] {
				t.Errorf("%s noted %.10q and got %q, want %q", step[0], step[1], got, step[2])
			}
		}
	}
}

//go:build python

package gateway

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// BenchmarkSQLite times a whole call that opens a database in /data, changes one row, and commits to bbolt.
// It uses the pack in the user's cache folder, and fetches and compiles it if it must.
func BenchmarkSQLite(b *testing.B) {
	installer := pythonpack.New(pythonpack.Options{})
	defer installer.Close()
	script := &pythonpack.Script{Pack: must(installer.Ensure(b.Context(), nil)), Source: string(must(os.ReadFile("testdata/rows.py")))}
	s := newSite(b).load(runtime.Source{Name: "rows", Script: script})
	for _, file := range []struct {
		name  string
		bytes int
	}{{"100KiB", 100 << 10}, {"10MiB", 10 << 20}} {
		call := func(name string) int {
			return must(strconv.Atoi(string(must(s.app.Registry.Call(b.Context(), runtime.Call{
				Kind: bundle.Action, Namespace: "test.rows", Name: name, Principal: identity.Principal{UserID: file.name},
				Input: fmt.Appendf(nil, `{"rows":%d}`, file.bytes/1024),
			})))))
		}
		if size := call("fill"); size < file.bytes || size > file.bytes*11/10 {
			b.Fatalf("the file of %s has %d bytes", file.name, size)
		}
		b.Run(file.name, func(b *testing.B) {
			for b.Loop() {
				if changed := call("write"); changed != 1 {
					b.Fatalf("%d rows changed", changed)
				}
			}
		})
	}
}

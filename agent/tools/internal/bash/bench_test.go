//go:build bubblewrap

package bash

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkProviders times whole calls under the two sandboxes, by turns, so that both
// meet the same load. It reports the medians, and how many times faster wasm is.
func BenchmarkProviders(b *testing.B) {
	rigs := []rig{open(b, Options{}), open(b, Options{Provider: Bubblewrap})}
	for _, r := range rigs {
		for name, rows := range map[string]int{"small.csv": 100, "large.csv": 100_000} {
			var table strings.Builder
			for i := range rows {
				fmt.Fprintf(&table, "%d,region%d,%d.5\n", i, i*i%7, i%90)
			}
			write(b, filepath.Join(r.folder("t"), "workspace", name), table.String())
		}
		for i := range 1000 {
			var code strings.Builder
			for line := range 100 {
				fmt.Fprintf(&code, "\tvalue%d, err := compute(ctx, items[%d])\n", line, i)
			}
			if i%100 == 0 {
				code.WriteString("\t// TODO: retry the request\n")
			}
			write(b, filepath.Join(r.folder("t"), "workspace", "src", fmt.Sprint("part", i/50), fmt.Sprint(i, ".go")), code.String())
		}
	}
	for _, c := range []struct{ name, command string }{
		{"echo", "echo hello"},
		{"short-pipeline", "cut -d, -f2 small.csv | sort | uniq -c | sort -rn | head -3"},
		{"awk", "awk -F, '{s[$2] += $3} END {for (k in s) print k, s[k]}' small.csv | sort"},
		{"jq", `jq -Rn '[inputs | split(",")[2] | tonumber] | add' small.csv`},
		{"large-jq", `jq -Rn '[inputs | split(",")[2] | tonumber] | add' large.csv`},
		{"large-pipeline", "cut -d, -f2 large.csv | sort | uniq -c | sort -rn | head -3"},
		{"distinct-rows", "sort -t, -k3,3n -k1,1r large.csv | tail -3"},
		{"grep-r", "grep -rn retry src | sort"},
		{"grep-r-pattern", "grep -rniE 'todo:? [a-z]+' src | sort"},
		{"large-awk", "awk -F, '{s[$2] += $3} END {for (k in s) print k, s[k]}' large.csv | sort"},
	} {
		b.Run(c.name, func(b *testing.B) {
			want := rigs[1].run(b, "t", c.command).Text
			rigs[0].run(b, "t", c.command) // The first call compiles the guest.
			var times [2][]time.Duration
			for b.Loop() {
				for i, r := range rigs {
					began := time.Now()
					got := r.run(b, "t", c.command)
					times[i] = append(times[i], time.Since(began))
					if got.IsError || got.Text != want {
						b.Fatalf("got %q, want %q", got.Text, want)
					}
				}
			}
			median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() * 1000 }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), "wasm-ms")
			b.ReportMetric(median(1), "bubblewrap-ms")
			b.ReportMetric(median(1)/median(0), "times-faster")
		})
	}
}

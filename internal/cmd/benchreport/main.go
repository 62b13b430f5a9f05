// Benchreport runs the benchmarks beside their baselines, prints the tables of
// docs/performance.md, and exits with 1 if a target is missed. Run it with `task bench`.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// results holds every measurement, by its benchmark and unit. Times are in nanoseconds.
type results map[string][]float64

var (
	resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)`)
	metric     = regexp.MustCompile(`(\S+) (\S+)`)
)

func (r results) run(pkg, pattern, benchtime string, flags ...string) {
	cmd := exec.Command("go", "test", pkg, "-run", "^$", "-bench", "^Benchmark"+pattern+"$", "-benchtime", benchtime)
	cmd.Args = append(cmd.Args, flags...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	for _, line := range resultLine.FindAllStringSubmatch(string(output), -1) {
		log.Print(line[0])
		for _, m := range metric.FindAllStringSubmatch(line[2], -1) {
			value, _ := strconv.ParseFloat(m[1], 64)
			if strings.HasSuffix(m[2], "-ms") {
				value *= float64(time.Millisecond)
			}
			name := strings.TrimSuffix(line[1]+" "+m[2], " ns/op")
			r[name] = append(r[name], value)
		}
	}
}

func (r results) median(name string) float64 {
	values := slices.Sorted(slices.Values(r[name]))
	if len(values) == 0 {
		log.Fatalf("no result for %s", name)
	}
	return values[len(values)/2]
}

func main() {
	rounds := flag.Int("rounds", 5, "how often each short benchmark runs; its median counts")
	asBinary := flag.String("ldflags", "", "the linker's flags with which a test shares compiled Python with the real binary")
	flag.Parse()
	log.SetFlags(0)
	r := results{}
	withPython := []string{"-tags", "python", "-timeout", "30m", "-ldflags", *asBinary}
	for range *rounds { // Taking turns spreads any drift of the machine over both sides of a ratio.
		r.run("./runtime", "(Call|TypeScriptCall|Compute|Payload|Allocate)", "0.5s")
		r.run("./gateway", "(Action|DurableWrites)", "1s")
		r.run("./gateway", "SQLite", "1s", withPython...)
	}
	r.run("./runtime/internal/javascript", "QuickJS", "101x") // These four take turns themselves.
	r.run("./runtime/internal/sandbox", "Rust", "101x", "-tags", "toolchains")
	r.run("./agent/tools/internal/bash", "Python$/^loop", "11x", withPython...)
	r.run("./agent/tools/internal/bash", "Providers$/^(large-pipeline|grep-r)", "15x", "-tags", "bubblewrap")
	r.run("./cmd/deerflow", "TypeScriptReload", "10x")
	for _, name := range []string{"ManyPlugins", "IdleTypeScript", "FurtherInstance", "Soak"} {
		r.run("./runtime", name, "1x")
	}

	missed := false
	verdict := func(met bool) string {
		missed = missed || !met
		if !met {
			return " **missed**"
		}
		return ""
	}
	fmt.Println("| Benchmark | deerflow | Baseline | Times faster | Target |\n|---|--:|--:|--:|--:|")
	for _, row := range ratios {
		ours, baseline, target := r.median(row.ours), r.median(row.baseline), ""
		if row.least > 0 {
			target = fmt.Sprintf("%.3g", row.least)
		}
		fmt.Printf("| %s | %s | %s | %.3g%s | %s |\n", row.what, duration(ours), duration(baseline), baseline/ours, verdict(baseline/ours >= row.least), target)
	}
	fmt.Println("\n| Memory | MiB | At most |\n|---|--:|--:|")
	for _, row := range footprints {
		fmt.Printf("| %s | %.2f%s | %g |\n", row.what, r.median(row.name), verdict(r.median(row.name) <= row.most), row.most)
	}
	fmt.Println("\n| Wait | Time | At most |\n|---|--:|--:|")
	for _, row := range waits {
		took := duration(r.median(row.name))
		fmt.Printf("| %s | %s%s | %s |\n", row.what, took, verdict(took <= row.most), row.most)
	}
	if missed {
		os.Exit(1)
	}
}

// duration gives three significant digits.
func duration(nanoseconds float64) time.Duration {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", nanoseconds), 64)
	return time.Duration(rounded)
}

// Benchreport runs the sandbox's benchmarks beside their baselines, prints the
// table of docs/performance.md, and exits with 1 if a target is missed. Run it from
// the repository's root, on Linux, with nothing else running.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A ratio is the time of a baseline over ours.
type ratio struct {
	what, baseline, ours string
	least                float64 // the target, if there is one
}

var ratios = []ratio{
	{"Small call, against an instance per call", "Call/stock-fresh", "Call/isolated", 75},
	{"Small call, against a shared instance", "Call/stock-shared", "Call/isolated", 2},
	{"The first again, with `json.Unmarshal` on both sides", "Call/stock-fresh", "Call/same-decoder", 0},
	{"The second again, likewise", "Call/stock-shared", "Call/same-decoder", 0},
	{"Small call in TypeScript, against Go", "TypeScriptCall/isolated", "TypeScriptCall/typescript", 1 - noise},
	{"Sorting, against a shared instance", "Compute/stock-shared", "Compute/isolated", 3.5},
	{"Sorting, against one with no timeout", "Compute/stock-no-timeout", "Compute/isolated", 1 / 1.25},
	{"256 KiB in and out, with the JSON checks", "Payload/stock-shared", "Payload/isolated", 6},
	{"256 KiB in and out, the sandbox alone", "Payload/stock-shared", "Payload/sandbox", 75},
	{"Allocating 16 MiB, against an instance per call", "Allocate/stock-fresh", "Allocate/isolated", 2},
	{"Small calls after that, against those before", "Allocate/small-before", "Allocate/small-after", 1 - noise},
	{"An action over HTTP, against a native handler", "Action/native", "Action/isolated", 0.25},
	{"Durable writes by 64 users, against one", "DurableWrites/1-user", "DurableWrites/64-users", 5},
	{"One user's durable write, against bbolt alone", "DurableWrites/bbolt-lone", "DurableWrites/1-user", 0},
	{"A write to 10 MiB of SQLite in `/data`, against 100 KiB", "SQLite/100KiB", "SQLite/10MiB", 0.5},
	{"Starting 20 plugins, warm against cold", "Start/cold", "Start/warm", 10},
}

// noise is by how much two runs of one benchmark may differ.
const noise = 0.05

var footprints = []struct {
	what, name string
	most       float64 // MiB
}{
	{"An idle plugin", "IdlePlugin", 24},
	{"A further TypeScript plugin, when idle", "IdleTypeScript", 2},
	{"A further instance", "FurtherInstance", 0.5},
	{"Growth from call 50,000 to call 500,000", "Soak", 2},
}

var waits = []struct {
	what, name string
	most       time.Duration
}{
	{"From saving a TypeScript file to the new code's answer", "TypeScriptReload", time.Second},
}

// results holds every measurement of each benchmark: nanoseconds, or MiB where it reports those.
type results map[string][]float64

var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op(?:\s+(-?[\d.]+) MiB(?:\s|$))?`)

func (r results) run(pkg, pattern, benchtime string, flags ...string) {
	cmd := exec.Command("go", "test", pkg, "-run", "^$", "-bench", "^Benchmark("+pattern+")$", "-benchtime", benchtime)
	cmd.Args = append(cmd.Args, flags...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	for _, match := range resultLine.FindAllSubmatch(output, -1) {
		log.Printf("%s", bytes.TrimSpace(match[0]))
		number := match[2]
		if match[3] != nil {
			number = match[3]
		}
		value, _ := strconv.ParseFloat(string(number), 64)
		r[string(match[1])] = append(r[string(match[1])], value)
	}
}

// withPython gives the flags of a benchmark that runs Python. A test binary does not know
// wazero's version. Told it, it shares compiled Python with the real binary.
func withPython() []string {
	const wazero = "github.com/tetratelabs/wazero"
	version, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}", wazero).Output()
	if err != nil {
		log.Fatal(err)
	}
	return []string{"-tags", "python", "-timeout", "30m", "-ldflags", fmt.Sprintf("-X %s/internal/version.version=%s", wazero, bytes.TrimSpace(version))}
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
	flag.Parse()
	log.SetFlags(0)
	r := results{}
	for range *rounds { // Taking turns spreads any drift of the machine over both sides of a ratio.
		r.run("./runtime", "Call|TypeScriptCall|Compute|Payload|Allocate", "0.5s")
		r.run("./gateway", "Action|DurableWrites", "1s")
		r.run("./gateway", "SQLite", "1s", withPython()...)
	}
	r.run("./runtime", "Start", "1x")
	r.run("./cmd/deerflow", "TypeScriptReload", "10x")
	for _, f := range footprints {
		r.run("./runtime", f.name, "1x")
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

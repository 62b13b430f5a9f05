//go:build python && linux

package bash

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

const (
	chartScript = `import numpy as np, pandas as pd, matplotlib.pyplot as plt
rng = np.random.default_rng(1)
rows = pd.DataFrame({"region": rng.choice(list("ABCDEFG"), 50_000), "sales": rng.integers(0, 1000, 50_000)})
totals = rows.groupby("region").sales.sum()
totals.plot.bar(title="Sales")
plt.savefig("chart.png")
print(len(totals))
`
	loopScript = `def count():
    seen = {}
    for i in range(3_000_000):
        seen[i % 1000] = seen.get(i % 1000, 0) + i
    return len(seen)
print(count())
`
)

// BenchmarkPython times whole calls of the bash tool by turns with what each is held to.
func BenchmarkPython(b *testing.B) {
	r := open(b, Options{})
	write(b, filepath.Join(r.folder("t"), "workspace", "chart.py"), chartScript)
	write(b, filepath.Join(r.folder("t"), "workspace", "loop.py"), loopScript)
	ours := func(command string) func() string { return func() string { return r.run(b, "t", command).Text } }
	native := func(args ...string) func() string {
		return func() string {
			cmd := exec.Command(os.Getenv("NATIVE_PYTHON"), args...)
			cmd.Dir = filepath.Join(r.folder("t"), "workspace")
			output, err := cmd.CombinedOutput()
			if err != nil {
				b.Fatalf("native Python (run this with task): %v\n%s", err, output)
			}
			return string(output)
		}
	}
	b.Run("print", func(b *testing.B) { race(b, "native", ours("python3 -c 'print(1)'"), native("-c", "print(1)")) })
	b.Run("chart", func(b *testing.B) { race(b, "native", ours("python3 chart.py"), native("chart.py")) })
	b.Run("loop-native", func(b *testing.B) { race(b, "native", ours("python3 loop.py"), native("loop.py")) })
	b.Run("loop", func(b *testing.B) { race(b, "wazero", ours("python3 loop.py"), onBareWazero(b, loopScript)) })
}

// race reports the medians of the time that passed and of the processor's time, and ours over the other's.
func race(b *testing.B, name string, ours, other func() string) {
	other() // The first run of each fills its caches.
	want := other()
	ours()
	var passed, used [2][]time.Duration
	for b.Loop() {
		for i, run := range []func() string{ours, other} {
			began, before := time.Now(), processorTime()
			got := run()
			passed[i], used[i] = append(passed[i], time.Since(began)), append(used[i], processorTime()-before)
			if got != want {
				b.Fatalf("got %q, want %q", got, want)
			}
		}
	}
	median := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	for unit, times := range map[string][2][]time.Duration{"": passed, "cpu-": used} {
		b.ReportMetric(median(times[0]), unit+"ours-ms")
		b.ReportMetric(median(times[1]), unit+name+"-ms")
		b.ReportMetric(median(times[0])/median(times[1]), unit+"ratio")
	}
}

func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // It fails only for a wrong argument.
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// onBareWazero runs source in the pack's own module, with no rewriting and no limits, in an interpreter that has started.
func onBareWazero(b *testing.B, source string) func() string {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), 2)
	pack, err := pythonpack.New(pythonpack.Options{}).Ensure(ctx, nil)
	check(err)
	wasm, err := os.ReadFile(pack.Module)
	check(err)
	cache, err := wazero.NewCompilationCacheWithDir(os.Getenv("BARE_CACHE"))
	check(err)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(3 << 30))
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache).WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExceptionHandling))
	b.Cleanup(func() { engine.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, engine)
	_, err = engine.NewHostModuleBuilder("host").NewFunctionBuilder().
		WithFunc(func(_, _, _, _ uint32) uint32 { return 1 }).Export("call").Instantiate(ctx)
	check(err)
	var output bytes.Buffer
	module, err := engine.InstantiateWithConfig(ctx, wasm, wazero.NewModuleConfig().WithStartFunctions("_initialize").
		WithStdout(&output).WithStderr(&output).WithFSConfig(wazero.NewFSConfig().WithReadOnlyDirMount(pack.Root, "/")))
	check(err)
	return func() string {
		output.Reset()
		place, err := module.ExportedFunction("host_alloc").Call(ctx, uint64(len(source)))
		check(err)
		module.Memory().WriteString(uint32(place[0]), source)
		_, err = module.ExportedFunction("turn").Call(ctx, place[0], uint64(len(source)))
		check(err)
		return output.String()
	}
}

// BenchmarkMemoryOfPython needs a process of its own. It reports what Python adds to one that has run the shell,
// and how long the first command takes after a restart.
func BenchmarkMemoryOfPython(b *testing.B) {
	const quiet = 10 * time.Second
	r := open(b, Options{pythonQuiet: quiet})
	write(b, filepath.Join(r.folder("t"), "workspace", "chart.py"), chartScript)
	r.expect(b, "t", "echo 1", "1")
	for b.Loop() {
		time.Sleep(time.Second) // Each load ends by giving back its garbage, in the background.
		before := resident(b)
		began, used := time.Now(), processorTime()
		r.expect(b, "t", "python3 -c 'print(1)'", "1\n")
		b.ReportMetric(time.Since(began).Seconds(), "first-use-s")
		b.ReportMetric((processorTime() - used).Seconds(), "cpu-first-use-s")
		r.expect(b, "t", "python3 chart.py", "7\n")
		time.Sleep(quiet / 4)
		b.ReportMetric(resident(b)-before, "loaded-MiB")
		time.Sleep(quiet)
		b.ReportMetric(resident(b)-before, "after-quiet-MiB")
		b.ReportMetric(before, "shell-alone-MiB")
	}
	b.ReportMetric(0, "ns/op")
}

// resident is the process's resident set in MiB, with the pages of files that it has mapped.
func resident(b *testing.B) (mebibytes float64) {
	status, err := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	if _, scanErr := fmt.Sscan(rest, &mebibytes); err != nil || scanErr != nil {
		b.Fatal(err, scanErr)
	}
	return mebibytes / 1024
}

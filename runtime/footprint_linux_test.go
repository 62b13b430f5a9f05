package runtime

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

// These benchmarks report memory, not time. Run each once: -benchtime 1x.

// inMemory gives this process's proportional set size in MiB, once garbage is gone,
// with the whole of its snapshots in place of the parts that are mapped.
func inMemory(b *testing.B) float64 {
	debug.FreeOSMemory()
	debug.FreeOSMemory() // after the finalizers that unmap code
	rollup, err := os.ReadFile("/proc/self/smaps_rollup")
	if err != nil {
		b.Fatal(err)
	}
	kib := func(name string) float64 {
		n, _ := strconv.ParseFloat(string(regexp.MustCompile(name + `: +(\d+)`).FindSubmatch(rollup)[1]), 64)
		return n
	}
	return (kib("Pss")-kib("Pss_Shmem"))/1024 + snapshotFiles(b)
}

// snapshotFiles gives the MiB that snapshots hold, whether or not they are mapped.
func snapshotFiles(b *testing.B) (total float64) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.Contains(target, "deerflow-snapshot") {
			var stat syscall.Stat_t
			if err := syscall.Stat(path, &stat); err != nil {
				b.Fatal(err)
			}
			total += float64(stat.Blocks) * 512 / (1 << 20)
		}
	}
	return total
}

// differentNotes gives Go plugins of which no two share a compilation: each is the
// notes example with other names in its data. Their namespaces are acme.no000 and on.
func differentNotes(b *testing.B, n int) (sources []Source) {
	wasm := guesttest.Wasm(b, "examples/notes")
	for i := range n {
		different := bytes.ReplaceAll(wasm, []byte("acme.notes"), fmt.Appendf(nil, "acme.no%03d", i))
		different = bytes.ReplaceAll(different, []byte("notes.v1"), fmt.Appendf(nil, "no%03d.v1", i))
		sources = append(sources, Source{Path: folder(b, map[string][]byte{"plugin.wasm": different}), Config: map[string]any{"enabled": true}})
	}
	return sources
}

// settled is inMemory once released code has been unmapped, which finalizers do one module at a time.
func settled(b *testing.B) float64 {
	for last := inMemory(b); ; {
		time.Sleep(time.Second)
		now := inMemory(b)
		if now > last-1 {
			return now
		}
		last = now
	}
}

func processorTime(work func()) time.Duration {
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before) // It fails only for a wrong argument.
	work()
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// BenchmarkManyPlugins reports for each of 200. Their first compilation takes minutes, so their cache is kept.
func BenchmarkManyPlugins(b *testing.B) {
	const plugins = 200
	sources, o := differentNotes(b, plugins), Options{CacheDir: filepath.Join(guesttest.Root(), ".cache", "many-plugins")}
	perPlugin := func(n int, unit string, work func()) {
		b.ReportMetric(processorTime(work).Seconds()*1000/float64(n), unit)
	}
	var r *testRegistry
	load := func(sources []Source) func() {
		return func() {
			r = open(b, o, sources...)
			r.Settle()
		}
	}
	callEach := func(n int) {
		for _, p := range r.Plugins()[:n] {
			r.must(action(p.contribution.Namespace, "add", "owner", `{"text":"a note"}`))
		}
	}
	load(sources)()
	r.Close()
	settled(b)
	zips := packed(b, sources[:plugins/5])
	load(zips)()
	r.Close()
	perPlugin(len(zips), "zip-start-ms", load(zips))
	callEach(1) // which pages in the program's own code
	r.Close()

	before := settled(b)
	perPlugin(plugins, "start-ms", load(sources))
	const roomFor = 20 // With more, releasing the first would be counted too.
	perPlugin(roomFor, "first-call-ms", func() { callEach(roomFor) })
	callEach(plugins)
	busy := settled(b) - before
	b.ReportMetric(busy, "all-used-MiB")
	b.ReportMetric(busy/float64(r.inMemory()), "used-MiB")
	r.residents.mu.Lock()
	r.residents.idle = 0 // as if the quiet time were over
	for loaded := range r.residents.loaded {
		loaded.timer.Reset(0)
	}
	r.residents.mu.Unlock()
	b.ReportMetric((settled(b)-before)/plugins, "idle-MiB")
}

// BenchmarkIdleTypeScript measures a plugin like the one that `plugin new` writes, once the engine is loaded.
func BenchmarkIdleTypeScript(b *testing.B) {
	const plugins = 20
	template := filepath.Join(guesttest.Root(), "internal/author/scaffold/template")
	var sources []Source
	for i := range 1 + plugins {
		files := map[string][]byte{}
		for name, from := range map[string]string{"plugin.ts": "ts/plugin.ts", "ui/index.ts": "ts/ui/index.ts", "ui/page.css": "common/ui/page.css"} {
			text, err := os.ReadFile(filepath.Join(template, from))
			if err != nil {
				b.Fatal(err)
			}
			files[name] = bytes.ReplaceAll(text, []byte("my-plugin"), fmt.Append(nil, "todo", i))
		}
		sources = append(sources, Source{Path: guesttest.Script(b, folder(b, files)), Config: map[string]any{"enabled": true}})
	}
	reportFurtherPlugin(b, sources)
}

// reportFurtherPlugin reports the memory that each of the later sources adds, once it has been used.
func reportFurtherPlugin(b *testing.B, sources []Source) {
	r := open(b, Options{})
	use := func(sources []Source) float64 {
		r.mustLoad(sources...)
		for _, p := range r.Plugins() {
			r.must(action(p.contribution.Namespace, "add", "owner", `{"text":"a note"}`))
		}
		r.Settle()
		return settled(b)
	}
	use(sources[:1]) // What the first load leaves behind would hide the growth, as it is freed.
	half := len(sources) / 2
	before := use(sources[:half])
	b.ReportMetric((use(sources)-before)/float64(len(sources)-half), "MiB")
}

// barrier holds every call at its first use of storage, until all have come.
type barrier struct {
	hostfuncs.Store
	arrived *sync.WaitGroup
}

func (s *barrier) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	s.arrived.Done()
	s.arrived.Wait()
	return s.Store.Lock(ctx, scopes)
}

func BenchmarkFurtherInstance(b *testing.B) {
	const instances = 65
	store := &barrier{hostfuncs.NewMemoryStore(), new(sync.WaitGroup)}
	r := open(b, Options{Storage: store}, Source{
		Path: guesttest.Bundle(b, "examples/notes"), Config: map[string]any{"enabled": true}, Limits: Limits{Concurrency: instances},
	})
	occupy := func(n int) float64 {
		store.arrived.Add(n)
		var calls sync.WaitGroup
		for user := range n {
			calls.Go(func() { r.must(action("acme.notes", "add", fmt.Sprint(user), `{"text":"a note"}`)) })
		}
		calls.Wait()
		return inMemory(b)
	}
	one := occupy(1)
	b.ReportMetric((occupy(instances)-one)/(instances-1), "MiB")
}

// BenchmarkSoak makes 500,000 calls, of which one in 100 traps and one in 500 times out.
func BenchmarkSoak(b *testing.B) {
	r := open(b, Options{Logger: slog.New(slog.DiscardHandler)}, probe(b))
	calls := func(n int) float64 {
		const users = 4
		var all sync.WaitGroup
		for user := range users {
			all.Go(func() {
				for i := range n / users {
					then, patience, want := "", time.Minute, error(nil)
					if i%500 == 1 {
						then, patience, want = "loop", 2*time.Millisecond, ErrTimeout
					} else if i%100 == 0 {
						then, want = "exit", ErrFailed
					}
					ctx, cancel := context.WithTimeout(b.Context(), patience)
					if _, err := r.Call(ctx, action("test.probe", "raise", fmt.Sprint(user), `{"then":"`+then+`"}`)); !errors.Is(err, want) {
						b.Errorf("got %v, want %v", err, want)
					}
					cancel()
				}
			})
		}
		all.Wait()
		return inMemory(b)
	}
	early := calls(50_000)
	b.ReportMetric(early, "MiB-early")
	b.ReportMetric(calls(450_000)-early, "MiB")
}

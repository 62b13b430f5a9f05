//go:build documents && unix

package officetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	dt "github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

func python(t testing.TB, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), os.Getenv("DOCUMENTS_PYTHON"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("python %s (run this with task): %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestOurTextHasAllThatPythonsLibrariesRead(t *testing.T) {
	dir, r := t.TempDir(), newReader(t)
	python(t, "testdata/differential.py", "write", dir, os.Getenv("DOCUMENTS_SEED"))
	names, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, name := range names {
		file, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		text, err := r.read(t, filepath.Ext(name)[1:], file)
		if err == nil {
			err = os.WriteFile(name+".txt", []byte(text), 0o600)
		}
		if err != nil {
			t.Fatalf("%s: %v", filepath.Base(name), err)
		}
	}
	t.Log(python(t, "testdata/differential.py", "check", dir))
}

// BenchmarkSheet has both sides turn one file into CSV. It leaves out what each does once:
// compiling the guest, and starting Python and importing openpyxl.
func BenchmarkSheet(b *testing.B) {
	const rows = 25_000
	name, r := filepath.Join(b.TempDir(), "sheet.xlsx"), newReader(b)
	python(b, "testdata/sheet.py", "write", name, strconv.Itoa(rows))
	file, err := os.ReadFile(name)
	if err != nil {
		b.Fatal(err)
	}
	if _, err := r.read(b, "docx", dt.Docx("", nil)); err != nil {
		b.Fatal(err)
	}
	var ours, theirs float64
	for b.Loop() {
		before := cpuSeconds(b)
		text, err := r.read(b, "xlsx", file)
		ours += cpuSeconds(b) - before
		if err != nil || strings.Count(text, "\n") < rows {
			b.Fatalf("got %.200s, %v", text, err)
		}
		seconds, err := strconv.ParseFloat(python(b, "testdata/sheet.py", "read", name), 64)
		if err != nil {
			b.Fatal(err)
		}
		theirs += seconds
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours/float64(b.N), "deerflow-cpu-s")
	b.ReportMetric(theirs/float64(b.N), "openpyxl-cpu-s")
	b.ReportMetric(theirs/ours, "times-faster")
}

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

package pythonpack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// startOther starts another process that wants the pack, and returns once it shows that a download is under way.
func startOther(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), self(t), "ensure", dir)
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	must(t, errors.Join(err, cmd.Start()))
	for steps, p := json.NewDecoder(output), (Progress{}); p.Done < 1<<20; {
		must(t, steps.Decode(&p))
	}
	return cmd
}

func TestOneDownloadServesAllWhoWait(t *testing.T) {
	x, dir := newIndex(t), t.TempDir()
	resume := x.stall()
	i := installer(t, Options{Dir: dir})

	// The first to ask gives up, and the download goes on for the rest.
	impatient, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	if _, err := i.Ensure(impatient, func(Progress) { giveUp() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	var waiting, served sync.WaitGroup
	for _, each := range []*Installer{i, i, installer(t, Options{Dir: dir})} {
		waiting.Add(1)
		isWaiting := sync.OnceFunc(waiting.Done)
		served.Go(func() {
			defer isWaiting()
			halfway := false
			_, err := each.Ensure(t.Context(), func(p Progress) {
				if p.Stage == Downloading && p.Total == i.pins.size() && p.Done >= 1<<20 && p.Done < 3<<20 {
					halfway = true
					isWaiting()
				}
			})
			if err != nil || !halfway {
				t.Errorf("got %v; it showed the download halfway: %t", err, halfway)
			}
		})
	}
	other := startOther(t, dir)
	waiting.Wait()
	resume()
	served.Wait()
	must(t, other.Wait())
	ensure(t, i)
	ensure(t, installer(t, Options{Dir: dir, NoFetch: true}))
	if n := x.downloads.Load(); n != 1 {
		t.Errorf("it was downloaded %d times", n)
	}
}

func TestADownloadThatIsCutShortOrWrongIsNeverUsed(t *testing.T) {
	for name, send := range map[string]func(http.ResponseWriter, *http.Request, string){
		"cut short": func(w http.ResponseWriter, _ *http.Request, wheel string) { _, _ = io.WriteString(w, wheel[:1000]) },
		"another wheel": func(w http.ResponseWriter, _ *http.Request, wheel string) {
			_, _ = io.WriteString(w, strings.Replace(wheel, "wasm", "WASM", 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			x, dir := newIndex(t), t.TempDir()
			x.answer(send)
			i := installer(t, Options{Dir: dir})
			_, err := i.Ensure(t.Context(), nil)
			wantError(t, err, "pip could not download it", "--from")
			wantNoPack(t, i)

			// A script that runs Python in a loop is told at once, but not for ever.
			x.send.Store(nil)
			_, err = i.Ensure(t.Context(), nil)
			wantError(t, err, "pip could not download it")
			i.last.ended = i.last.ended.Add(-retryAfter)
			ensure(t, i)
		})
	}
}

func TestAnInterruptedInstallationIsNeverUsed(t *testing.T) {
	x, dir := newIndex(t), t.TempDir()
	x.stall()
	killed := startOther(t, dir)
	must(t, killed.Process.Kill())
	_ = killed.Wait() // which says that it was killed

	// It left its lock and half a wheel.
	i := installer(t, Options{Dir: dir, NoFetch: true})
	if len(i.entries(workPrefix)) != 1 {
		t.Fatal("the process left no work folder")
	}
	_, err := i.Ensure(t.Context(), nil)
	wantError(t, err, "not installed")

	stopped, stop := context.WithCancel(t.Context())
	defer stop()
	if _, err := i.Install(stopped, "", func(Progress) { stop() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantNoPack(t, i)

	x.send.Store(nil)
	_, err = i.Install(t.Context(), "", nil)
	must(t, err)
	ensure(t, i)
}

func TestWithNoWayToFetchTheMessageSaysHowToInstallFromAFile(t *testing.T) {
	for want, lack := range map[string]func(*testing.T, *index, *Options){
		"has no pip":                    func(t *testing.T, _ *index, _ *Options) { t.Setenv("PATH", t.TempDir()) },
		"pip could not download it":     func(_ *testing.T, x *index, _ *Options) { x.Close() },
		"sandbox.python.fetch is false": func(_ *testing.T, _ *index, o *Options) { o.NoFetch = true },
	} {
		t.Run(want, func(t *testing.T) {
			var log bytes.Buffer
			x, o := newIndex(t), Options{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(&log, nil))}
			lack(t, x, &o)
			i := installer(t, o)
			_, err := i.Ensure(t.Context(), nil)
			wantError(t, err, want, "deerflow runtime install python --from python-pack.zip")
			if text := err.Error(); strings.Contains(text, o.Dir) || strings.Contains(text, "127.0.0.1") {
				t.Errorf("a model is told of the host: %s", text)
			}
			if x.downloads.Load() != 0 || !strings.Contains(log.String(), want) {
				t.Errorf("there were %d downloads, and the log is %s", x.downloads.Load(), &log)
			}
			status, _ := i.Status()
			if mayWork := strings.Contains(want, "download"); i.Available() != mayWork || status.Usable != mayWork || status.Installed {
				t.Errorf("Available is %t, and the status %+v", i.Available(), status)
			}
		})
	}
}

func TestADownloadedFileInstallsWithNoPip(t *testing.T) {
	x, file := newIndex(t), filepath.Join(t.TempDir(), FileName)
	x.answer(func(http.ResponseWriter, *http.Request, string) {})
	wantError(t, madeUpPins().download(t.Context(), file, nil), "pip could not")
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) > 0 {
		t.Errorf("a failure left %s", left)
	}
	x.send.Store(nil)
	must(t, madeUpPins().download(t.Context(), file, nil))

	t.Setenv("PATH", t.TempDir())
	i := installer(t, Options{Dir: t.TempDir()})
	_, err := i.Install(t.Context(), file, nil)
	must(t, err)
	ensure(t, i)
}

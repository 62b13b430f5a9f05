package boltdb

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

const starter = "BOLTDB_TEST_START"

// With starter set, the test's program starts on a file as a server would, under a limit.
func TestMain(m *testing.M) {
	path := os.Getenv(starter)
	if path == "" {
		m.Run()
		return
	}
	switch os.Args[1] {
	case "no room":
		_ = unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 64 << 10, Max: 64 << 10})
	case "little address space":
		sizes, _ := os.ReadFile("/proc/self/statm")
		pages, _ := strconv.ParseUint(strings.Fields(string(sizes))[0], 10, 64)
		limit := pages*uint64(os.Getpagesize()) + 1<<30
		_ = unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit})
	}
	fmt.Println("starting")
	d, err := Open(path)
	if err == nil {
		fmt.Println("cleaning:", d.Clean(context.Background()))
		err = errors.Join(d.Ping(context.Background()), d.Close())
	}
	fmt.Println("serving:", err)
}

func start(path, limit string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], limit)
	cmd.Env = append(os.Environ(), starter+"="+path)
	return cmd
}

// killStarts kills starts ever later, on the file that prepare leaves, until one gets through.
func killStarts(t *testing.T, path string, prepare, verify func()) {
	for delay := 200 * time.Microsecond; ; delay += rand.N(delay) {
		prepare()
		cmd := start(path, "")
		out, err := cmd.StdoutPipe()
		check(t, errors.Join(err, cmd.Start()))
		_, _ = bufio.NewReader(out).ReadString('\n')
		time.Sleep(delay)
		_ = cmd.Process.Kill()
		survived := cmd.Wait() == nil
		verify()
		if survived || t.Failed() {
			return
		}
	}
}

func TestAKillDuringCleaningLosesNothing(t *testing.T) {
	t.Parallel()
	path, want := killedAfterADeletion(t, 100, 100)
	dirty := contentOf(t, path)
	killStarts(t, path, func() { check(t, os.WriteFile(path, dirty, 0o600)) }, func() {
		d := openAt(t, path)
		check(t, d.Clean(t.Context()))
		expectWhole(t, d, want)
		expectGone(t, path, "leaver")
		check(t, d.Close())
	})
}

func TestAKillDuringTheFirstStartLeavesAFolderThatOpens(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	killStarts(t, path, func() { _ = os.Remove(path) }, func() {
		d := openAt(t, path)
		check(t, errors.Join(d.Update(t.Context(), nil, func(tx kv.Tx) error { return putNumber(tx, 1, 1) }), d.Close()))
		expectGone(t, path, "leaver")
	})
}

// The limit on the size of a process's files stands in for a full disk, which only root could make.
func TestAStartUnderLimitsStillErases(t *testing.T) {
	t.Parallel()
	for limit, words := range map[string]string{"no room": "cleaning: compacting", "little address space": "cleaning: <nil>"} {
		path, want := killedAfterADeletion(t, 100, 100)
		blocks := func() int64 { return stat(t, path).Sys().(*syscall.Stat_t).Blocks }
		before := blocks()
		out, err := start(path, limit).CombinedOutput()
		if err != nil || !strings.Contains(string(out), words) || !strings.Contains(string(out), "serving: <nil>") {
			t.Errorf("%s: %v\n%s", limit, err, out)
		}
		expectGone(t, path, "leaver")
		if blocks() > before*2/3 {
			t.Errorf("%s: it went from %d blocks to %d", limit, before, blocks())
		}
		expectWhole(t, openAt(t, path), want)
	}
}

func TestCompactionKeepsALinkAndTheFilesPermissions(t *testing.T) {
	t.Parallel()
	path, _ := killedAfterADeletion(t, 10, 100)
	link := filepath.Join(t.TempDir(), "link.db")
	check(t, errors.Join(os.Symlink(path, link), os.Chmod(path, 0o640)))
	_ = os.Chown(path, 1, 1) // which only root may
	before := stat(t, path)
	check(t, openAt(t, link).Clean(t.Context()))
	after := stat(t, path)
	if os.SameFile(before, after) || !os.SameFile(after, stat(t, link)) || after.Mode() != before.Mode() ||
		after.Sys().(*syscall.Stat_t).Uid != before.Sys().(*syscall.Stat_t).Uid {
		t.Errorf("from %+v to %+v", before, after)
	}
}

func TestAFileThatIsEmptiedUnderTheServerIsNamed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	d := openAt(t, path)
	fill(t, d, "keeper", 10, 100)
	check(t, os.Truncate(path, 0))
	for range 2 {
		_, err := records(d)
		expectDamage(t, "a read", err)
		expectDamage(t, "a write", d.Update(t.Context(), nil, func(kv.Tx) error { return nil }))
	}
	expectDamage(t, "closing", d.Close())
}

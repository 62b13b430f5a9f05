package blockfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"syscall"
	"testing"
)

// twins do each step in an FS and in a real folder.
type twins struct {
	*testing.T
	*rand.Rand
	fs   *FS
	dir  string
	open []twinFile
}

type twinFile struct {
	ours *File
	real int
}

// TestBehavesAsARealFolder runs calls that succeed or fail, and then compares all that is stored.
func TestBehavesAsARealFolder(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m, committed := newMemory(), t.TempDir()
			random := rand.New(rand.NewPCG(seed, 0))
			for range 8 {
				w := &twins{T: t, Rand: random, fs: New(m), dir: t.TempDir()}
				check(t, os.CopyFS(w.dir, os.DirFS(committed)))
				for range 120 {
					w.step()
				}
				for _, file := range w.open {
					check(t, syscall.Close(file.real))
				}
				if random.IntN(4) > 0 {
					m.commit(w.fs)
					committed = w.dir
				}
				w.fs, w.dir = New(m), committed
				if size := w.compare("."); size != m.size {
					t.Fatalf("the files count for %d bytes, and their growth adds up to %d", size, m.size)
				}
			}
			f := New(m)
			removeAll(t, f, ".")
			m.commit(f)
			if delete(m.keys, superKey); len(m.keys) > 0 || m.size != 0 {
				t.Errorf("an empty folder has %d keys and %d bytes", len(m.keys), m.size)
			}
		})
	}
}

func (w *twins) name() string {
	names := []string{"a", "b", "库"}
	name := names[w.IntN(3)]
	for w.IntN(4) == 0 {
		name += "/" + names[w.IntN(3)]
	}
	return name
}

// length is often at the edge of a block.
func (w *twins) length() int {
	return max(0, w.IntN(4)*BlockSize+[]int{0, 0, -1, 1, w.IntN(BlockSize)}[w.IntN(5)])
}

func (w *twins) same(what string, ours, real error) {
	w.Helper()
	if !errors.Is(ours, real) {
		w.Fatalf("%s: got %v, and the real folder gave %v", what, ours, real)
	}
}

func (w *twins) step() {
	name, other := w.name(), w.name()
	real := w.dir + "/" + name
	switch step := w.IntN(24); {
	case step < 4:
		flag := []int{os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR, os.O_RDWR}[w.IntN(5)]
		if flag != os.O_RDONLY {
			flag |= []int{0, os.O_CREATE, os.O_CREATE, os.O_CREATE | os.O_EXCL, os.O_CREATE | os.O_TRUNC, os.O_APPEND}[w.IntN(6)]
		}
		ours, err := w.fs.OpenFile(name, flag)
		fd, realErr := syscall.Open(real, flag, 0o600)
		w.same(fmt.Sprintf("open %s %#x", name, flag), err, realErr)
		if err == nil && ours.Stat().IsDir {
			check(w.T, ours.Close(), syscall.Close(fd))
		} else if err == nil {
			w.open = append(w.open, twinFile{ours, fd})
		}
	case step == 4:
		w.same("mkdir "+name, w.fs.Mkdir(name), syscall.Mkdir(real, 0o700))
	case step == 5:
		w.same("rmdir "+name, w.fs.Remove(name, true), syscall.Rmdir(real))
	case step == 6 && w.IntN(2) == 0:
		w.same("unlink "+name, w.fs.Remove(name, false), syscall.Unlink(real))
	case step == 7:
		w.same("rename "+name+" "+other, w.fs.Rename(name, other), syscall.Rename(real, w.dir+"/"+other))
	case step == 8 && w.IntN(4) == 0:
		w.compare(".")
	case len(w.open) > 0:
		w.fileStep(w.IntN(len(w.open)))
	}
}

func (w *twins) fileStep(i int) {
	file, at := w.open[i], int64(w.length())
	ours := make([]byte, 1+w.length()/(1+w.IntN(2)*100))
	if w.IntN(4) == 0 {
		ours = make([]byte, BlockSize)
	}
	for i, first := 0, w.Int(); i < len(ours); i++ {
		ours[i] = byte(first+i) | 1
	}
	real := slices.Clone(ours)
	outcome := func(n int, err error) string { return fmt.Sprint(max(n, 0), err) }
	var got, want string
	step := w.IntN(7)
	switch {
	case step == 0:
		got, want = outcome(file.ours.Read(ours)), outcome(syscall.Read(file.real, real))
	case step == 1:
		got, want = outcome(file.ours.ReadAt(ours, at)), outcome(syscall.Pread(file.real, real, at))
	case step == 2:
		got, want = outcome(file.ours.Write(ours)), outcome(syscall.Write(file.real, real))
	case step == 3 && !file.ours.Appends(): // Linux would append, against POSIX.
		got, want = outcome(file.ours.WriteAt(ours, at)), outcome(syscall.Pwrite(file.real, real, at))
	case step == 4:
		got, want = fmt.Sprint(file.ours.Truncate(at) == nil), fmt.Sprint(syscall.Ftruncate(file.real, at) == nil)
	case step == 5:
		whence, by := w.IntN(3), at-BlockSize
		to, err := file.ours.Seek(by, whence)
		realTo, realErr := syscall.Seek(file.real, by, whence)
		got, want = outcome(int(to), err), outcome(int(realTo), realErr)
	case step == 6:
		check(w.T, file.ours.Close(), syscall.Close(file.real))
		w.open = slices.Delete(w.open, i, i+1)
	}
	if got != want || !bytes.Equal(ours, real) {
		w.Fatalf("step %d of %d bytes at %d: got %s, want %s; the same bytes: %v", step, len(ours), at, got, want, bytes.Equal(ours, real))
	}
}

// compare gives what the folder's content counts toward a quota.
func (w *twins) compare(dir string) (size int64) {
	entries := list(w.T, w.fs, dir)
	real, err := os.ReadDir(path.Join(w.dir, dir))
	if err != nil || len(real) != len(entries) {
		w.Fatalf("%s has %v, and the real one %v, %v", dir, entries, real, err)
	}
	for i, entry := range entries {
		name := path.Join(dir, entry.Name)
		size += int64(len(entry.Name)) + entryOverhead + entry.Size
		if entry.Name != real[i].Name() || entry.IsDir != real[i].IsDir() {
			w.Fatalf("%s is %v in the real folder", name, real[i])
		} else if entry.IsDir {
			size += w.compare(name)
			continue
		}
		want, err := os.ReadFile(path.Join(w.dir, name))
		file, openErr := w.fs.OpenFile(name, os.O_RDONLY)
		check(w.T, err, openErr)
		got := make([]byte, len(want)+1)
		n, err := file.Read(got)
		check(w.T, err, file.Close())
		if !bytes.Equal(got[:n], want) || entry.Size != int64(n) {
			w.Fatalf("%s differs: it has %d bytes, and the real one %d", name, n, len(want))
		}
	}
	return size
}

// list reads a folder in batches, after rewinding it.
func list(t *testing.T, f *FS, dir string) (all []Info) {
	t.Helper()
	file, err := f.OpenFile(dir, os.O_RDONLY)
	check(t, err)
	_, err = file.ReadDir(1)
	_, seekErr := file.Seek(0, io.SeekStart)
	check(t, err, seekErr)
	for {
		batch, err := file.ReadDir(2)
		check(t, err)
		all = append(all, batch...)
		if len(batch) < 2 {
			check(t, file.Close())
			return all
		}
	}
}

func removeAll(t *testing.T, f *FS, dir string) {
	t.Helper()
	for _, entry := range list(t, f, dir) {
		name := path.Join(dir, entry.Name)
		if entry.IsDir {
			removeAll(t, f, name)
		}
		check(t, f.Remove(name, entry.IsDir))
	}
}

package blockfs

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
)

// memory is a backend that counts what is read of it.
type memory struct {
	keys        map[string][]byte
	size, quota int64
	read        int
	reserved    int64
}

func newMemory() *memory { return &memory{keys: map[string][]byte{}, quota: 64 << 20} }

func (m *memory) Get(key string) ([]byte, error) {
	m.read += len(m.keys[key])
	return m.keys[key], nil
}

func (m *memory) Scan(prefix string, yield func(string, []byte)) error {
	for key, value := range m.keys {
		if strings.HasPrefix(key, prefix) {
			yield(key, value)
		}
	}
	return nil
}

func (m *memory) Room() (int64, error) { return m.quota - m.size, nil }
func (*memory) Refused(error)          {}

func (m *memory) Reserve(n int64) error {
	m.reserved += n
	return nil
}

// commit gives the number of bytes that it wrote.
func (m *memory) commit(f *FS) (written int) {
	f.CloseAll()
	for _, c := range f.Changes() {
		written += len(c.Key) + len(c.Value)
		m.keys[c.Key] = bytes.Clone(c.Value)
		if c.Value == nil {
			delete(m.keys, c.Key)
		}
	}
	m.size += f.Growth()
	return written
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, f *FS, name string, content []byte, at int64) *File {
	t.Helper()
	file, err := f.OpenFile(name, os.O_RDWR|os.O_CREATE)
	check(t, err)
	_, err = file.WriteAt(content, at)
	check(t, err)
	return file
}

func TestACallCostsWhatItTouches(t *testing.T) {
	m := newMemory()
	f := New(m)
	write(t, f, "db", make([]byte, 10<<20), 0)
	m.commit(f)

	f, m.reserved = New(m), 0
	write(t, f, "db", []byte("x"), 5<<20)
	check(t, f.Rename("db", "moved"))
	if written := m.commit(f); written > BlockSize+200 || m.read > BlockSize+200 || m.reserved > BlockSize+2000 {
		t.Errorf("one byte and a rename read %d bytes, held %d and wrote %d", m.read, m.reserved, written)
	}
}

func TestWhatIsMadeAndRemovedAgainIsNoChange(t *testing.T) {
	m := newMemory()
	f := New(m)
	for range MaxChanged + 1 {
		check(t, f.Mkdir("db.lock"), write(t, f, "db-journal", []byte("page"), 0).Close(), f.Remove("db-journal", false), f.Remove("db.lock", true))
	}
	if len(f.Changes()) > 0 || f.Growth() != 0 || m.reserved > 2000 || !f.Mutated() {
		t.Errorf("changes %v, growth %d, memory %d", f.Changes(), f.Growth(), m.reserved)
	}
}

func TestOnlyTheLockOfAFileLeftOpenIsReleased(t *testing.T) {
	m := newMemory()
	f := New(m)
	write(t, f, "open", nil, 0)
	write(t, f, "full", nil, 0)
	check(t, write(t, f, "closed", nil, 0).Close(), f.Mkdir("open.lock"), f.Mkdir("closed.lock"), f.Mkdir("full.lock"), f.Mkdir("full.lock/x"))
	m.commit(f)
	for name, kept := range map[string]bool{"open.lock": false, "closed.lock": true, "full.lock": true} {
		if _, err := New(m).Stat(name); (err == nil) != kept {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLimitsRefuseAndChangeNothing(t *testing.T) {
	m := newMemory()
	f := New(m)
	file := write(t, f, "a", []byte("a"), 0)
	_, err := file.WriteAt([]byte("x"), m.quota)
	if !errors.Is(err, ErrFull) || !errors.Is(file.Truncate(maxOffset), ErrFull) || file.Stat().Size != 1 {
		t.Errorf("a write past the quota gave %v, and the size %d", err, file.Stat().Size)
	}
	check(t, file.Truncate(m.quota-1000), f.Remove("a", false))
	if _, err := write(t, f, "b", nil, 0).WriteAt([]byte("x"), 2000); !errors.Is(err, ErrFull) {
		t.Errorf("a removed file that is still open did not count: %v", err)
	}
	check(t, file.Close())
	for i := range MaxChanged - 1 {
		check(t, f.Mkdir(strconv.Itoa(i)))
	}
	if err := f.Mkdir("more"); !errors.Is(err, ErrTooManyChanges) {
		t.Error(err)
	}
}

func TestADamagedEntryIsAnError(t *testing.T) {
	m := newMemory()
	m.keys[New(m).root.entryPrefix()+"a"] = []byte("short")
	if _, err := New(m).Stat("a"); !errors.Is(err, ErrDamaged) {
		t.Error(err)
	}
}

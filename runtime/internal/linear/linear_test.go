package linear

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

const page = 64 << 10

// kinds are the ways to take a snapshot that this system has.
func kinds() map[string]func([]byte) (Snapshot, error) {
	all := map[string]func([]byte) (Snapshot, error){"copied": TakeCopied}
	if CanPage() {
		all["paged"], all["over a base"] = TakePaged, takeOverABase
	}
	return all
}

type withBase struct{ Snapshot, base Snapshot }

func (s withBase) Size() int                           { return s.Snapshot.Size() }
func (s withBase) NewMemory(limit int) (Memory, error) { return s.Snapshot.NewMemory(limit) }
func (s withBase) Close()                              { s.Snapshot.Close(); s.base.Close() }

// takeOverABase has a base that is shorter than the content, and differs from it here and there.
func takeOverABase(content []byte) (Snapshot, error) {
	earlier := bytes.Clone(content[:len(content)/page*3/4*page])
	for at := 0; at < len(earlier); at += 2*page + 20_000 {
		earlier[at] ^= 1
	}
	base, err := TakePaged(earlier)
	if err != nil {
		return nil, err
	}
	over, err := TakeOver(base, content)
	return withBase{over, base}, err
}

// scribble writes evenly spaced bytes: from one to more runs than one scan returns.
func scribble(t *rapid.T, memory []byte) {
	for range min(len(memory), rapid.IntRange(0, 3).Draw(t, "strokes")) {
		at := rapid.IntRange(0, len(memory)-1).Draw(t, "start")
		step := rapid.SampledFrom([]int{1, 4096, 8192, 100_000}).Draw(t, "step")
		value := rapid.Byte().Draw(t, "value")
		for n := rapid.SampledFrom([]int{1, 10, 200, 2000}).Draw(t, "count"); n > 0 && at < len(memory); n-- {
			memory[at] = value
			at += step
		}
	}
}

func TestMemoryAfterAResetEqualsTheSnapshot(t *testing.T) {
	const limit = 144
	for name, take := range kinds() {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			pages := rapid.SampledFrom([]int{0, 1, 20, 80}).Draw(t, "pages")
			want := make([]byte, limit*page)
			scribble(t, want[:pages*page])
			snapshot, err := take(want[:pages*page])
			if err != nil {
				t.Fatal(err)
			}
			defer snapshot.Close()
			used, _ := snapshot.NewMemory(limit * page)
			defer used.Close()
			untouched, _ := snapshot.NewMemory(limit * page)
			defer untouched.Close()

			for range rapid.IntRange(1, 4).Draw(t, "calls") {
				scribble(t, used.Bytes())
				for len(used.Bytes()) < limit*page && rapid.Bool().Draw(t, "grows") {
					from := len(used.Bytes())
					used.Grow(page * rapid.IntRange(from/page, limit).Draw(t, "size"))
					if grown := used.Bytes()[from:]; !bytes.Equal(grown, want[from:][:len(grown)]) {
						t.Fatal("grown memory is not zeros")
					}
					scribble(t, used.Bytes())
				}
				if err := used.Reset(); err != nil {
					t.Fatal(err)
				}
				if !bytes.Equal(used.Bytes(), want[:pages*page]) || !bytes.Equal(untouched.Bytes(), want[:pages*page]) {
					t.Fatal("memory differs from the snapshot")
				}
			}
			used.Grow(limit * page)
			if !bytes.Equal(used.Bytes(), want) {
				t.Fatal("something is left past the snapshot")
			}
		}))
	}
}

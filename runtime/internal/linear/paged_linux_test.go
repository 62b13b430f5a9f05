//go:build linux && (amd64 || arm64)

package linear

import (
	"bytes"
	"testing"
)

func TestPagesOfALargeCallAreGivenBack(t *testing.T) {
	if !CanPage() {
		t.Skip("this kernel has no PAGEMAP_SCAN")
	}
	snapshot, err := TakePaged(bytes.Repeat([]byte{1}, 128*page))
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	memory, err := snapshot.NewMemory(128 * page)
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	call := func(written int) (kept int) {
		clear(memory.Bytes()[:written])
		if err := memory.Reset(); err != nil {
			t.Fatal(err)
		}
		runs, _ := memory.(*pagedMemory).scanner.private(memory.Bytes())
		for _, r := range runs {
			kept += r.end - r.start
		}
		return kept
	}

	if kept := call(8 << 20); kept != 0 {
		t.Errorf("%d bytes are kept after a call that wrote 8 MiB", kept)
	}
	if kept := call(1 << 20); kept != 1<<20 {
		t.Errorf("%d bytes are kept after a call that wrote 1 MiB", kept)
	}
	for range maxWastefulResets + 1 {
		call(page)
	}
	if kept := call(page); kept != page {
		t.Errorf("%d bytes are kept after many small calls", kept)
	}
}

//go:build linux && (amd64 || arm64)

package linear

import (
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From the kernel's include/uapi/linux/fs.h.
const (
	pagemapScan   = 0xc0606610 // _IOWR('f', 16, struct pm_scan_arg)
	pageIsFile    = 1 << 2
	pageIsPresent = 1 << 3
	pageIsSwapped = 1 << 4
)

// scanArg is struct pm_scan_arg.
type scanArg struct {
	size, flags, start, end, walkEnd, vec, vecLen, maxPages       uint64
	categoryInverted, categoryMask, categoryAnyofMask, returnMask uint64
}

// region is struct page_region.
type region struct{ start, end, _ uint64 }

var pagemap = sync.OnceValues(func() (int, error) {
	return unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
})

// run is a range of offsets into a memory.
type run struct{ start, end int }

// scanner asks the kernel about pages. It must be on the heap, where nothing
// moves, since the kernel gets the address of regions as a number.
type scanner struct {
	regions [64]region
	runs    []run
}

// private finds the pages of memory that belong to no file, in RAM or swapped
// out. In a private mapping, those are all that can differ from the file. The
// result is valid until the next call.
func (s *scanner) private(memory []byte) ([]run, error) {
	fd, err := pagemap()
	if err != nil {
		return nil, fmt.Errorf("opening the page map: %w", err)
	}
	base := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(memory))))
	arg := scanArg{
		size: uint64(unsafe.Sizeof(scanArg{})), start: base, end: base + uint64(len(memory)),
		vec: uint64(uintptr(unsafe.Pointer(&s.regions))), vecLen: uint64(len(s.regions)),
		categoryInverted: pageIsFile, categoryMask: pageIsFile, categoryAnyofMask: pageIsPresent | pageIsSwapped,
	}
	s.runs = s.runs[:0]
	for ; arg.start < arg.end; arg.start = arg.walkEnd { // The walk stops when regions is full.
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), pagemapScan, uintptr(unsafe.Pointer(&arg)))
		if errno != 0 {
			return nil, fmt.Errorf("scanning the page map: %w", errno)
		}
		for _, r := range s.regions[:n] {
			s.runs = append(s.runs, run{int(r.start - base), int(r.end - base)})
		}
	}
	return s.runs, nil
}

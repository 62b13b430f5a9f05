package guestbuild

import (
	"slices"
	"testing"
)

func FuzzVLQ(f *testing.F) {
	f.Add(int32(0), "AAAA")
	f.Add(int32(-17), "g")
	f.Add(int32(1<<30), "////////")
	f.Fuzz(func(t *testing.T, n int32, other string) {
		_, _ = decodeVLQ(other)
		rest := int64(n) << 1
		if n < 0 {
			rest = -rest | 1
		}
		text := "qB" // This is 21.
		for ; rest > 31; rest >>= 5 {
			text += string(base64Digits[32|rest&31])
		}
		text += string(base64Digits[rest])
		if got, err := decodeVLQ(text); err != nil || !slices.Equal(got, []int{21, int(n)}) {
			t.Errorf("%s gave %v, %v; want 21 and %d", text, got, err, n)
		}
	})
}

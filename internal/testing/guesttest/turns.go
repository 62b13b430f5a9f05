package guesttest

import (
	"cmp"
	"slices"
	"testing"
	"time"
)

// ByTurns times two pieces of work one after the other, again and again, so that a change in the
// machine's speed meets both. It reports the times of the pair whose ratio is the median.
func ByTurns(b *testing.B, ours, bare func()) {
	var pairs [][2]float64
	for b.Loop() {
		var pair [2]float64
		for i, work := range []func(){ours, bare} {
			began := time.Now()
			work()
			pair[i] = time.Since(began).Seconds() * 1000
		}
		pairs = append(pairs, pair)
	}
	slices.SortFunc(pairs, func(a, b [2]float64) int { return cmp.Compare(a[0]/a[1], b[0]/b[1]) })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pairs[len(pairs)/2][0], "ours-ms")
	b.ReportMetric(pairs[len(pairs)/2][1], "bare-ms")
}

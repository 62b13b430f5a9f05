package linediff

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// applied gives the second text from the first, and how many lines that removes and adds.
func applied(a, b []string) (result []string, cost int) {
	done := 0
	for _, c := range Changes(a, b, func() {}) {
		result = append(append(result, a[done:c.Start]...), b[c.NewStart:c.NewEnd]...)
		done, cost = c.End, cost+c.End-c.Start+c.NewEnd-c.NewStart
	}
	return append(result, a[done:]...), cost
}

func TestChangesAreRightAndFewest(t *testing.T) {
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		common := make([]int, len(b)+1) // the longest common subsequence, by the textbook's table
		for _, line := range a {
			above := slices.Clone(common)
			for j := range b {
				common[j+1] = max(common[j], above[j+1])
				if line == b[j] {
					common[j+1] = above[j] + 1
				}
			}
		}
		if result, cost := applied(a, b); !slices.Equal(result, b) || cost != len(a)+len(b)-2*common[len(b)] {
			t.Fatalf("got %q at a cost of %d", result, cost)
		}
	})
}

func TestChangesAreRightPastTheSearchsPatience(t *testing.T) {
	var a []string
	for i := range 2 * patience(0) {
		a = append(a, fmt.Sprint(i))
	}
	b := slices.Clone(a)
	slices.Reverse(b)
	if result, _ := applied(a, b); !slices.Equal(result, b) {
		t.Error("the changes do not give the second text")
	}
}

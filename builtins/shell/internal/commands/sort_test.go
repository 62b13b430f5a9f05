package commands

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestColumnsOrderAsTheirValuesDo(t *testing.T) {
	const lines = 3000
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []float64{math.NaN(), math.Inf(-1), -2, math.Copysign(0, -1), 0, 0.5, 1e30}
	for _, sign := range []int{1, -1} {
		values, want := make([]sortValue, lines), make([]uint64, lines)
		columns := sortColumns{{make([]string, lines), sign < 0}, {make([]string, lines), sign > 0}}
		for i := range values {
			values[i].number = numbers[random.IntN(len(numbers))]
			columns[0].texts[i] = values[i].ranked()
			for range random.IntN(5) {
				values[i].text += []string{"\x00", "\x01", "\xff", "long"}[random.IntN(4)]
			}
			columns[1].texts[i], want[i] = values[i].text, uint64(i)
		}
		slices.SortStableFunc(want, func(a, b uint64) int {
			return sign * cmp.Or(cmp.Compare(values[a].number, values[b].number), strings.Compare(values[b].text, values[a].text))
		})
		if !slices.Equal(columns.order(), want) || !slices.IsSortedFunc(want, columns.compare) {
			t.Errorf("the order differs, in the direction %d", sign)
		}
	}
}

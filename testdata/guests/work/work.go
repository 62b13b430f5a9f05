// Package work holds the handlers that the benchmarks run, both through this
// project's PDK and under the stock go-sdk.
package work

import (
	"slices"
	"strings"
)

// Note is the input of Summarise.
type Note struct {
	ID    int      `json:"id"`
	Title string   `json:"title"`
	Text  string   `json:"text"`
	Tags  []string `json:"tags"`
}

// Summary is the output of Summarise.
type Summary struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	Words int    `json:"words"`
	Tags  string `json:"tags"`
}

// Summarise is a small call.
func Summarise(n Note) Summary {
	return Summary{n.ID, strings.ToUpper(n.Title), len(strings.Fields(n.Text)), strings.Join(n.Tags, ",")}
}

// Amount is a number, as an input or an output.
type Amount struct {
	N int `json:"n"`
}

// Sort sorts N pseudo-random ints, and gives their median.
func Sort(in Amount) Amount {
	numbers := make([]int, in.N)
	state := uint64(1)
	for i := range numbers {
		state = state*6364136223846793005 + 1442695040888963407
		numbers[i] = int(state >> 33)
	}
	slices.Sort(numbers)
	return Amount{numbers[in.N/2]}
}

var kept []byte

// Allocate allocates N bytes, and writes to every page of them.
func Allocate(in Amount) Amount {
	kept = make([]byte, in.N)
	for i := 0; i < len(kept); i += 4096 {
		kept[i] = 1
	}
	return Amount{len(kept)}
}

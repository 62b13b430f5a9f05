package awk

import (
	"math/bits"
	"slices"
	"strconv"
)

// unsorted gives the order of GNU's awk for keys, from the order in which they were added.
// POSIX allows any, but scripts rely on counted keys coming in order, and ties follow it.
//
// The first key decides how an array is kept: in a tree if it is a count, in one hash table
// if it is another integer, and otherwise in another. The keys that don't suit the first two
// go to an array of their own, which is listed first.
func unsorted(keys []string, mayBeTree bool) []string {
	if len(keys) == 0 {
		return nil
	}
	first, isInteger := integerIn(keys[0])
	if !isInteger {
		return hashed(keys, 1, textHash)
	}
	var own, others []string
	var t tree
	isTree := mayBeTree && first >= 0
	for _, key := range keys {
		if n, ok := integerIn(key); ok && (!isTree || t.takes(n)) {
			own = append(own, key)
		} else {
			others = append(others, key)
		}
	}
	if !isTree {
		return append(unsorted(others, false), hashed(own, 2, integerHash)...)
	}
	slices.SortFunc(own, func(x, y string) int { return int(text(x).number() - text(y).number()) })
	return append(unsorted(others, false), own...)
}

// integerIn reads a key that is a whole number in its plainest form.
func integerIn(key string) (int64, bool) {
	n, err := strconv.ParseInt(key, 10, 32)
	return n, err == nil && strconv.FormatInt(n, 10) == key
}

// tree keeps counts in leaves, which are larger for larger counts, until too many places are empty.
type tree struct {
	leaves map[int64]bool // by their first count
	empty  int
}

func (t *tree) takes(n int64) bool {
	const smallest, mostEmpty = 10, 2048
	power := max(smallest, bits.Len64(uint64(n))-1)
	for power >= smallest {
		power = (power + 1) / 2
	}
	if n < 0 || t.empty+1<<power > mostEmpty {
		return false
	} else if t.leaves == nil {
		t.leaves = map[int64]bool{}
	}
	if leaf := n >> power << power; !t.leaves[leaf] {
		t.leaves[leaf], t.empty = true, t.empty+1<<power
	}
	t.empty--
	return true
}

func textHash(key string) (hash uint32) {
	for _, b := range []byte(key) {
		hash = hash*65599 + uint32(int8(b))
	}
	return hash
}

func integerHash(key string) uint32 {
	n, _ := integerIn(key)
	hash := uint32(n)
	for _, shifts := range [][2]int{{3, 5}, {4, 17}, {25, 6}} {
		hash ^= hash << shifts[0]
		hash += hash >> shifts[1]
	}
	return hash
}

// hashed lists a table of chains. A link holds perLink keys, and a new one goes to the front
// of its chain. The table grows when the chains would average more than two keys.
func hashed(keys []string, perLink int, hash func(string) uint32) []string {
	sizes := []int{13, 127, 1021, 8191, 131071, 1048573, 8388593}
	table := make([][]string, sizes[0])
	add := func(key string) {
		chain := &table[hash(key)%uint32(len(table))]
		*chain = append(*chain, key)
	}
	list := func() (all []string) {
		for _, chain := range table {
			for end := len(chain); end > 0; end = (end - 1) / perLink * perLink {
				all = append(all, chain[(end-1)/perLink*perLink:end]...)
			}
		}
		return all
	}
	for i, key := range keys {
		if (i+1)/len(table) > 2 && len(sizes) > 1 {
			earlier := list()
			sizes = sizes[1:]
			table = make([][]string, sizes[0])
			for _, moved := range earlier {
				add(moved)
			}
		}
		add(key)
	}
	return list()
}

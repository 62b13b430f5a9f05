// Package linediff finds a shortest list of changes between two texts, by Myers's algorithm in
// linear space. Among equally short lists it prefers the one that GNU's diff does.
package linediff

// Change replaces the lines from Start to End of the first text with those from NewStart to NewEnd of the second.
type Change struct{ Start, End, NewStart, NewEnd int }

// patience is how many changes one search looks through. Past that it settles for a good list.
// The work is at most about the lines times this, so longer texts get less.
func patience(lines int) int { return max(256, min(4096, 40_000_000/(1+lines))) }

// side is one text, less the lines that the other lacks, which must be changes.
type side struct {
	lines   []int // a number for each different line
	indexes []int // their places in the whole text
	changed []bool
}

type search struct {
	a, b              side
	forward, backward []int // the furthest x on each diagonal, which is x - y + origin
	origin            int
	check             func()
}

// Changes calls check now and then, which may panic to stop it.
func Changes(a, b []string, check func()) (changes []Change) {
	numbers, texts := map[string]int{}, [2][]int{}
	var has []int // a bit for each text that has the line
	for t, lines := range [][]string{a, b} {
		for _, line := range lines {
			n, known := numbers[line]
			if !known {
				n, numbers[line], has = len(has), len(has), append(has, 0)
			}
			texts[t], has[n] = append(texts[t], n), has[n]|1<<t
		}
	}
	var sides [2]side
	for t, text := range texts {
		sides[t].changed = make([]bool, len(text)+1)
		for i, n := range text {
			sides[t].changed[i] = has[n] != 3
			if has[n] == 3 {
				sides[t].lines, sides[t].indexes = append(sides[t].lines, n), append(sides[t].indexes, i)
			}
		}
	}
	x, y := len(sides[0].lines), len(sides[1].lines)
	s := search{sides[0], sides[1], make([]int, x+y+3), make([]int, x+y+3), y + 1, check}
	s.compare(0, x, 0, y)
	slide(texts[0], s.a.changed, s.b.changed)
	slide(texts[1], s.b.changed, s.a.changed)
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		c := Change{Start: i, NewStart: j}
		for s.a.changed[i] {
			i++
		}
		for s.b.changed[j] {
			j++
		}
		c.End, c.NewEnd = i, j
		if i > c.Start || j > c.NewStart {
			changes = append(changes, c)
		}
	}
	return changes
}

func (s *search) compare(x0, x1, y0, y1 int) {
	for {
		for x0 < x1 && y0 < y1 && s.a.lines[x0] == s.b.lines[y0] {
			x0, y0 = x0+1, y0+1
		}
		for x0 < x1 && y0 < y1 && s.a.lines[x1-1] == s.b.lines[y1-1] {
			x1, y1 = x1-1, y1-1
		}
		if x0 == x1 || y0 == y1 {
			break
		}
		x, y := s.middle(x0, x1, y0, y1)
		s.compare(x0, x, y0, y)
		x0, y0 = x, y
	}
	for _, i := range s.a.indexes[x0:x1] {
		s.a.changed[i] = true
	}
	for _, i := range s.b.indexes[y0:y1] {
		s.b.changed[i] = true
	}
}

// middle finds a point halfway along a shortest path, by searching from both ends.
func (s *search) middle(x0, x1, y0, y1 int) (x, y int) {
	a, b, o := s.a.lines, s.b.lines, s.origin
	lowest, highest := x0-y1+o, x1-y0+o
	// widen moves each end of a range of diagonals outward by one, or at the edge inward.
	widen := func(reach []int, low, high, unreached int) (int, int) {
		low--
		if low >= lowest {
			reach[low-1] = unreached
		} else {
			low += 2
		}
		high++
		if high <= highest {
			reach[high+1] = unreached
		} else {
			high -= 2
		}
		return low, high
	}
	fLow, fHigh, bLow, bHigh := x0-y0+o, x0-y0+o, x1-y1+o, x1-y1+o
	s.forward[fLow], s.backward[bLow] = x0, x1
	odd := (fLow-bLow)&1 != 0
	for range patience(len(a) + len(b)) {
		s.check()
		fLow, fHigh = widen(s.forward, fLow, fHigh, -1)
		for d := fHigh; d >= fLow; d -= 2 {
			x = max(s.forward[d-1]+1, s.forward[d+1])
			for y = x - d + o; x < x1 && y < y1 && a[x] == b[y]; {
				x, y = x+1, y+1
			}
			s.forward[d] = x
			if odd && bLow <= d && d <= bHigh && s.backward[d] <= x {
				return x, y
			}
		}
		bLow, bHigh = widen(s.backward, bLow, bHigh, len(a)+len(b)+2)
		for d := bHigh; d >= bLow; d -= 2 {
			x = min(s.backward[d-1], s.backward[d+1]-1)
			for y = x - d + o; x > x0 && y > y0 && a[x-1] == b[y-1]; {
				x, y = x-1, y-1
			}
			s.backward[d] = x
			if !odd && fLow <= d && d <= fHigh && x <= s.forward[d] {
				return x, y
			}
		}
	}
	x, y = x0+1, y0
	for d := fHigh; d >= fLow; d -= 2 {
		if far := s.forward[d]; far <= x1 && far-d+o <= y1 && 2*far-d+o > x+y {
			x, y = far, far-d+o
		}
	}
	return x, y
}

// slide moves each run of changes over equal lines, to join its neighbours if it can. It then
// goes as far down as it can, or back to the last place where it faces a change in the other text.
func slide(text []int, changed, other []bool) {
	// Unchanged lines pair off in order. faced says whether the other text has a change after so many.
	faced := []bool{false}
	for _, isChanged := range other {
		if isChanged {
			faced[len(faced)-1] = true
		} else {
			faced = append(faced, false)
		}
	}
	for end, kept := 0, 0; end < len(text); {
		if !changed[end] {
			end, kept = end+1, kept+1
			continue
		}
		start, facing := end, 0
		absorb := func() {
			for start > 0 && changed[start-1] {
				start--
			}
			for changed[end] {
				end++
			}
		}
		up := func() {
			start, end, kept = start-1, end-1, kept-1
			changed[start], changed[end] = true, false
		}
		absorb()
		for length := 0; length != end-start; {
			for length = end - start; start > 0 && text[start-1] == text[end-1]; absorb() {
				up()
			}
			for facing = len(text); ; absorb() {
				if faced[kept] {
					facing = end
				}
				if end == len(text) || text[start] != text[end] {
					break
				}
				changed[start], changed[end] = false, true
				start, end, kept = start+1, end+1, kept+1
			}
		}
		for facing < end {
			up()
		}
	}
}

package patch

import (
	"fmt"
	"slices"
	"strings"
)

// side gives the lines that a file has before the hunk, for 0, or after it.
func (h hunk) side(side int) (lines []string) {
	for _, line := range h.lines {
		if line[0] != "+-"[side] {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

func (h hunk) reversed() hunk {
	r := hunk{starts: [2]int{h.starts[1], h.starts[0]}}
	for _, line := range h.lines {
		r.lines = append(r.lines, map[byte]string{' ': " ", '-': "+", '+': "-"}[line[0]]+line[1:])
	}
	return r
}

// margins count the unchanged lines at each end.
func (h hunk) margins() (lead, trail int) {
	for lead < len(h.lines) && h.lines[lead][0] == ' ' {
		lead++
	}
	for lead+trail < len(h.lines) && h.lines[len(h.lines)-1-trail][0] == ' ' {
		trail++
	}
	return lead, trail
}

// locate finds the place nearest to guess, and not before done, at which the hunk fits if fuzz
// lines at each end are ignored. It gives -1 if there is none. A hunk with less margin at one
// end was made at that end of its file, and fits only there until the fuzz evens them.
func (h hunk) locate(file []string, guess, done, fuzz int) int {
	old := h.side(0)
	lead, trail := h.margins()
	if len(old) == 0 {
		return min(max(guess, done), len(file))
	} else if fuzz > max(lead, trail) {
		return -1
	}
	skipLead, skipTrail := fuzz+lead-max(lead, trail), fuzz+trail-max(lead, trail)
	first, last := max(0, done-lead), len(file)-len(old)+max(0, skipTrail)
	if skipTrail < 0 {
		first = max(first, last)
	}
	if skipLead < 0 && h.starts[0] == 0 {
		last = min(last, 0)
	}
	from, to := max(0, skipLead), len(old)-max(0, skipTrail)
	guess = max(first, min(guess, last))
	for distance := 0; guess+distance <= last || guess-distance >= first; distance++ {
		for _, at := range []int{guess + distance, guess - distance} {
			if first <= at && at <= last && from <= to && slices.Equal(file[at+from:at+to], old[from:to]) {
				return at
			}
		}
	}
	return -1
}

// text gives the hunk in the unified form, as for a file of rejects.
func (h hunk) text(shift int) string {
	span := func(side int) string {
		count := len(h.side(side))
		return strings.TrimSuffix(fmt.Sprintf("%d,%d", h.starts[side]+shift+min(1, count), count), ",1")
	}
	text := fmt.Sprintf("@@ -%s +%s @@\n", span(0), span(1))
	for _, line := range h.lines {
		text += line
		if !strings.HasSuffix(line, "\n") {
			text += "\n\\ No newline at end of file\n"
		}
	}
	return text
}

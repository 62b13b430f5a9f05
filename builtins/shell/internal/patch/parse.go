package patch

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// filePatch is the changes to one file. Index 0 is before and 1 is after, here and in a hunk.
type filePatch struct {
	names [2]string
	// absent marks a side on which there is no file.
	absent [2]bool
	hunks  []hunk
}

type hunk struct {
	// starts count from 0.
	starts [2]int
	// lines each begin with their mark: a space, "-" or "+".
	lines []string
}

var (
	unifiedHead = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)
	normalHead  = regexp.MustCompile(`^(\d{1,9})(?:,(\d{1,9}))?([acd])(\d{1,9})(?:,(\d{1,9}))?\r?\n`)
	unsupported = regexp.MustCompile(`^(\*{15}|GIT binary patch|(rename|copy) from|new mode|Binary files)`)
)

func number(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

// parse reads unified and normal differences, and passes over any text between them.
func parse(lines []string) (files []filePatch, err error) {
	var gitHead string
	for at := 0; at < len(lines); {
		line := lines[at]
		at++
		var h hunk
		var counts [2]int
		unified := unifiedHead.FindStringSubmatch(line)
		switch normal := normalHead.FindStringSubmatch(line); {
		case unified != nil:
			for side := range counts {
				counts[side] = number(unified[2+2*side], 1)
				h.starts[side] = max(0, number(unified[1+2*side], 0)-min(1, counts[side]))
			}
		case normal != nil && at < len(lines) && strings.ContainsAny(lines[at][:1], "<>"):
			for side, span := range [][]string{normal[1:3], normal[4:6]} {
				h.starts[side] = number(span[0], 0)
				if normal[3] != "ad"[side:side+1] {
					counts[side] = number(span[1], h.starts[side]) - h.starts[side] + 1
					h.starts[side] = max(0, h.starts[side]-1)
				}
			}
		case strings.HasPrefix(line, "--- ") && at < len(lines) && strings.HasPrefix(lines[at], "+++ "):
			f := heading(line, lines[at])
			if gitHead != "" && !f.absent[1] && !strings.HasSuffix(gitHead, f.names[1]) && !strings.HasSuffix(gitHead, `"`) {
				return nil, fmt.Errorf("malformed patch at line %d: %q names another file than %s", at+1, gitHead, f.names[1])
			}
			files, gitHead = append(files, f), ""
			continue
		case strings.HasPrefix(line, "diff --git "):
			if gitHead != "" {
				return nil, fmt.Errorf("%q, with no hunks, is not supported in this sandbox", gitHead)
			}
			gitHead = strings.TrimSpace(line)
			continue
		case unsupported.MatchString(line):
			return nil, fmt.Errorf("line %d, %q, is not supported in this sandbox, where patch takes unified and normal differences", at, strings.TrimSpace(line))
		default:
			continue
		}
		if at, err = h.read(lines, at, counts, unified == nil); err != nil {
			return nil, err
		} else if files == nil {
			files = []filePatch{{}}
		}
		files[len(files)-1].hunks = append(files[len(files)-1].hunks, h)
	}
	if gitHead != "" {
		return nil, fmt.Errorf("%q, with no hunks, is not supported in this sandbox", gitHead)
	}
	return files, nil
}

func heading(before, after string) (f filePatch) {
	for side, line := range []string{before, after} {
		name, stamp, hasTab := strings.Cut(strings.TrimSpace(line[len("--- "):]), "\t")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		} else if !hasTab {
			name, stamp, _ = strings.Cut(name, " ")
		}
		modified, _ := time.Parse("2006-01-02 15:04:05 -0700", stamp) // With none, it is the year 1.
		f.names[side], f.absent[side] = name, name == "/dev/null" || modified.Unix() == 0
	}
	return f
}

var normalMarks = map[string]string{"< ": "-", "> ": "+"}

// read takes as many lines as the hunk's head counts, and gives the place after them.
func (h *hunk) read(lines []string, at int, counts [2]int, normal bool) (int, error) {
	for ; counts != [2]int{} || at < len(lines) && lines[at][0] == '\\'; at++ {
		if at == len(lines) {
			return at, fmt.Errorf("malformed patch at line %d: it ends within a hunk", at)
		}
		line := lines[at]
		switch {
		case line[0] == '\\' && len(h.lines) > 0: // "No newline at end of file"
			h.lines[len(h.lines)-1] = strings.TrimSuffix(h.lines[len(h.lines)-1], "\n")
			continue
		case normal && line == "---\n":
			continue
		case normal && len(line) >= 2 && normalMarks[line[:2]] != "":
			line = normalMarks[line[:2]] + line[2:]
		case line[0] == '\n' || line[0] == '\t': // An editor has trimmed the mark.
			line = " " + line
		}
		for side := range counts {
			if line[0] == ' ' || line[0] == "-+"[side] {
				counts[side]--
			}
		}
		if !strings.ContainsAny(line[:1], " -+") || min(counts[0], counts[1]) < 0 {
			return at, fmt.Errorf("malformed patch at line %d: %s", at+1, strings.TrimSuffix(lines[at], "\n"))
		}
		h.lines = append(h.lines, line)
	}
	return at, nil
}

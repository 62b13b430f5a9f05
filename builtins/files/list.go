package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/lookalike"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
)

// unvisited are folders that are looked into only when they are the path asked for.
var unvisited = []string{".git", ".venv", "node_modules", "__pycache__", "__MACOSX", ".tool-results", document.TextFolder}

// listing is the head of a list of lines.
type listing struct {
	most int
	// more tells the model how to get what is past most.
	more  string
	size  int
	lines []string
	full  bool
}

// results is a listing whose length is a tool's max_results.
func results(most int) listing {
	return listing{most: most, more: "There are more: raise max_results, or narrow the path or the pattern."}
}

func (l *listing) add(line string) bool {
	l.size += len(line) + 1
	l.full = len(l.lines) == l.most || l.size > wire.MaxListBytes
	if !l.full {
		l.lines = append(l.lines, line)
	}
	return !l.full
}

func (l *listing) text(ifEmpty string) string {
	text, more := cmp.Or(strings.Join(l.lines, "\n"), ifEmpty), l.more
	if l.size > wire.MaxListBytes {
		more = fmt.Sprintf("There are more, past the limit of %d MiB: ask for a part at a time, by a deeper path or a narrower glob.", wire.MaxListBytes>>20)
	}
	if l.full {
		text += fmt.Sprintf("\n[Truncated after %d lines. %s]", len(l.lines), more)
	}
	return text
}

// walk visits, in order, what is within depth levels below the folder at top, or else
// the file there, until visit returns false. A folder's name ends in a slash.
func walk(top string, depth int, visit func(name, relative string) bool) error {
	top, err := wire.Resolve(top)
	if err != nil {
		return err
	}
	if info, err := os.Stat(top); err != nil {
		return err
	} else if !info.IsDir() {
		visit(top, path.Base(top))
		return nil
	}
	// With the slash, a top that is itself a link is followed.
	return filepath.WalkDir(top+"/", func(name string, entry fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(name, top+"/")
		if relative == "" {
			return err
		}
		if err != nil {
			return nil // one unreadable folder should not hide the others
		}
		if entry.IsDir() {
			name += "/"
		}
		switch {
		case !visit(name, relative):
			return fs.SkipAll
		case entry.IsDir() && (strings.Count(relative, "/")+1 >= depth || slices.Contains(unvisited, entry.Name())):
			return fs.SkipDir
		}
		return nil
	})
}

func ls(in wire.Ls) (string, error) {
	found := listing{most: math.MaxInt}
	err := walk(in.Path, 2, func(name, _ string) bool { return found.add(name) })
	return found.text("(empty)"), err
}

func glob(in wire.Glob) (string, error) {
	matches, err := matcher(in.Pattern)
	if err != nil {
		return "", err
	}
	found := results(cmp.Or(in.MaxResults, 200))
	err = walk(in.Path, math.MaxInt, func(name, relative string) bool {
		return strings.HasSuffix(name, "/") && !in.IncludeDirs || !matches(name, relative) || found.add(name)
	})
	return found.text("(no matches)"), err
}

// matcher holds a pattern against a file's own name if it has no slash, and otherwise
// against its path, whole or from where the search began.
func matcher(pattern string) (func(name, relative string) bool, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("the glob %q has a bracket or a brace that is not closed", pattern)
	}
	pattern = lookalike.Fold(pattern)
	return func(name, relative string) bool {
		switch {
		case path.IsAbs(pattern):
			relative = path.Clean(name)
		case !strings.Contains(pattern, "/"):
			relative = path.Base(name)
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), lookalike.Fold(relative))
	}, nil
}

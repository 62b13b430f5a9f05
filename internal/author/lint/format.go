package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Formats write reports, by the names that --format takes. version is deerflow's.
var Formats = map[string]func(w io.Writer, reports []*Report, version string) error{
	"text": writeText, "json": writeJSON, "sarif": writeSARIF, "github": writeGitHub,
}

// findings gives each problem with its level, which all formats spell alike.
func (r *Report) findings() iter.Seq2[string, *bundle.Problem] {
	return func(yield func(string, *bundle.Problem) bool) {
		for _, p := range r.Errors {
			if !yield("error", p) {
				return
			}
		}
		for _, p := range r.Warnings {
			if !yield("warning", p) {
				return
			}
		}
	}
}

// onDisk gives the file that a person would open for a problem, and its text. In a
// zip that is the zip, so the text has the line.
func (r *Report) onDisk(p *bundle.Problem) (file string, line int, text string) {
	if info, err := os.Stat(r.Bundle); err == nil && info.IsDir() && p.File != "" {
		return filepath.Join(r.Bundle, filepath.FromSlash(p.File)), p.Line, p.Error()
	}
	placed := *p
	if key, ok := strings.CutPrefix(p.Place, p.File+": "); ok && p.Line > 0 {
		placed.Place = fmt.Sprintf("%s:%d: %s", p.File, p.Line, key)
	}
	return r.Bundle, 0, placed.Error()
}

// inRepository gives a path as GitHub needs it: from the top of the checkout, if it is in there.
func inRepository(file string) (path string, inside bool) {
	top, _ := filepath.Abs(cmp.Or(os.Getenv("GITHUB_WORKSPACE"), "."))
	file, _ = filepath.Abs(file)
	if relative, err := filepath.Rel(top, file); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(file), false
}

func writeText(w io.Writer, reports []*Report, _ string) error {
	return writeLines(w, reports, func(level, id, file string, line int, text string) string {
		if line > 0 {
			file = fmt.Sprint(file, ":", line)
		}
		return fmt.Sprintf("%s: %s: %s [%s]", file, level, text, id)
	})
}

// The escapes of GitHub's workflow commands.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func writeGitHub(w io.Writer, reports []*Report, _ string) error {
	return writeLines(w, reports, func(level, id, file string, line int, text string) string {
		file, _ = inRepository(file)
		at := "file=" + commandProperty.Replace(file)
		if line > 0 {
			at += fmt.Sprint(",line=", line)
		}
		return fmt.Sprintf("::%s %s,title=%s::%s", level, at, id, commandData.Replace(text))
	})
}

func writeLines(w io.Writer, reports []*Report, format func(level, id, file string, line int, text string) string) error {
	var out strings.Builder
	for _, r := range reports {
		for level, p := range r.findings() {
			file, line, text := r.onDisk(p)
			out.WriteString(format(level, p.Rule, file, line, text) + "\n")
		}
		if r.Valid {
			fmt.Fprintf(&out, "%s: ok: %s\n", r.Bundle, summary(r.found.Contribution))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func summary(c *bundle.Contribution) string {
	browser := "no browser code"
	if c.Frontend != nil {
		browser = fmt.Sprintf("browser module %s (%s)", c.Frontend.Module, c.Frontend.Transport)
	}
	var counts []string
	for _, kind := range bundle.Kinds() {
		// Actions and tools are counted even when there are none.
		if n := len(c.HandlersOf(kind)); n > 0 || kind == bundle.Action || kind == bundle.Tool {
			counts = append(counts, english.Plural(n, string(kind), ""))
		}
	}
	return fmt.Sprintf("%s has %s and %s; permissions: %s", c.Namespace, strings.Join(counts, ", "), browser, c.Permissions)
}

func writeJSON(w io.Writer, reports []*Report, _ string) error {
	return encode(w, map[string][]*Report{"bundles": reports})
}

func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

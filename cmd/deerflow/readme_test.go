package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

var (
	codeInDocs    = regexp.MustCompile("(?s)```.*?```")
	linkInDocs    = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	headingInDocs = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	notInAnchors  = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	top, _ := filepath.Glob(filepath.Join(guesttest.Root(), "*.md"))
	docs, _ := filepath.Glob(filepath.Join(guesttest.Root(), "docs", "*.md"))
	prose := func(page string) string {
		text, err := os.ReadFile(page)
		must(t, err)
		return codeInDocs.ReplaceAllString(string(text), "")
	}
	for _, page := range append(top, docs...) {
		for _, link := range linkInDocs.FindAllStringSubmatch(prose(page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			found := err == nil && link[2] == ""
			if err == nil && !found {
				for _, heading := range headingInDocs.FindAllStringSubmatch(prose(target), -1) {
					found = found || strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
				}
			}
			if !found {
				t.Errorf("%s links to %s#%s", filepath.Base(page), link[1], link[2])
			}
		}
	}
}

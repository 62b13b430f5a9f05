package main

import (
	"strings"

	"golang.org/x/text/cases"

	"github.com/deerflow-wasm/deerflow/pdk"
)

const (
	maxMatches    = 10
	excerptLength = 1000 // in characters
)

type query struct {
	Query string `json:"query" max:"200" description:"Text to look for in labels and answers, in any case. Empty matches every bookmark."`
}

type match struct {
	bookmark
	Truncated bool `json:"truncated"`
}

type matches struct {
	Items []match `json:"items"`
	Total int     `json:"total"`
}

// search serves both the page and the model.
func search(c *pdk.Call, in query) (matches, error) {
	fold := cases.Fold() // unlike lower-casing, it makes "Straße" match "STRASSE"
	wanted := fold.String(strings.TrimSpace(in.Query))
	found := matches{Items: []match{}}
	for entry, err := range c.Storage().Scan(rowPrefix, "") {
		var b bookmark
		if err == nil {
			err = entry.Decode(&b)
		}
		if err != nil {
			return matches{}, err
		}
		if wanted != "" && !strings.Contains(fold.String(b.Label+"\n"+b.Text), wanted) {
			continue
		}
		found.Total++
		if found.Total <= maxMatches {
			found.Items = append(found.Items, excerpt(b))
		}
	}
	return found, nil
}

func excerpt(b bookmark) match {
	text := []rune(b.Text)
	b.Text = string(text[:min(len(text), excerptLength)])
	return match{b, len(text) > excerptLength}
}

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

// paged is the page's query, which can go on past the newest matches.
type paged struct {
	query
	After string `json:"after,omitempty" max:"64"` // the next of an earlier result
}

type match struct {
	bookmark
	Truncated bool `json:"truncated"`
}

type matches struct {
	Items []match `json:"items"`
	Total int     `json:"total"`
	Next  string  `json:"next,omitempty"`
}

// search serves the model, which narrows its query to find older bookmarks.
func search(c *pdk.Call, in query) (matches, error) {
	found, err := browse(c, paged{query: in})
	found.Next = ""
	return found, err
}

// browse goes on from a key, not from a count, so that a bookmark added or deleted meanwhile shifts nothing.
func browse(c *pdk.Call, in paged) (matches, error) {
	fold := cases.Fold() // unlike lower-casing, it makes "Straße" match "STRASSE"
	wanted := fold.String(strings.TrimSpace(in.Query))
	found, last := matches{Items: []match{}}, ""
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
		switch {
		case entry.Key <= in.After:
		case len(found.Items) < maxMatches:
			found.Items, last = append(found.Items, excerpt(b)), entry.Key
		default:
			found.Next = last
		}
	}
	return found, nil
}

func excerpt(b bookmark) match {
	text := []rune(b.Text)
	b.Text = string(text[:min(len(text), excerptLength)])
	return match{b, len(text) > excerptLength}
}

// Notes is a small but complete plugin: a page, three actions, a tool and a setting.
package main

import (
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

//go:embed client.mjs
var client string

var plugin = pdk.Plugin{
	Namespace:   "acme.notes",
	Title:       "Notes",
	Description: "Short notes that only their writer can read.",
	Version:     "1.0.0",
	Fields:      []pdk.Field{{Key: "max_notes", Title: "Maximum notes", Default: 50, Min: new(1), Max: new(500)}},
	Frontend:    pdk.Frontend{Module: "notes.v1", Code: client, PublicFields: []string{"max_notes"}},
	Handlers: []pdk.Handler{
		pdk.Action("add", add).WithExtraKeys(),
		pdk.Action("list", list).WithExtraKeys(),
		pdk.Action("delete", remove),
		pdk.Tool("count_notes", "Returns how many notes the user has written. Changes nothing.", countNotes),
	},
}

func init() { pdk.Register(plugin) }
func main() {}

type note struct {
	Text string `json:"text"`
}

type notebook struct {
	Notes []string `json:"notes"`
}

type count struct {
	Count int `json:"count"`
}

func add(c *pdk.Call, in note) (count, error) {
	text := strings.TrimSpace(in.Text)
	if text == "" {
		return count{}, pdk.Invalid("the note is blank")
	}
	book, err := list(c, struct{}{})
	if err != nil {
		return count{}, err
	}
	if most := c.Settings().Int("max_notes"); len(book.Notes) >= most {
		return count{}, pdk.Invalid("a user may keep %d notes", most)
	}
	book.Notes = append(book.Notes, text)
	err = c.Storage().Put("notebook", book)
	if errors.Is(err, pdk.ErrLimit) {
		return count{}, pdk.Invalid("the notebook has no room for this note: %w", err)
	}
	return count{len(book.Notes)}, err
}

// remove finds the note by its text. A position could mean another note by now, if a second tab changed the list.
func remove(c *pdk.Call, in note) (count, error) {
	book, err := list(c, struct{}{})
	i := slices.Index(book.Notes, in.Text)
	if err != nil || i < 0 {
		return count{len(book.Notes)}, err
	}
	book.Notes = slices.Delete(book.Notes, i, i+1)
	return count{len(book.Notes)}, c.Storage().Put("notebook", book)
}

// list needs no user id: the host gives each user a storage of their own.
func list(c *pdk.Call, _ struct{}) (notebook, error) {
	book := notebook{Notes: []string{}}
	_, err := c.Storage().Get("notebook", &book)
	return book, err
}

func countNotes(c *pdk.Call, _ struct{}) (count, error) {
	book, err := list(c, struct{}{})
	return count{len(book.Notes)}, err
}

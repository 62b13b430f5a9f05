// This plugin keeps a to-do list for each user. Its page (ui/) calls the actions,
// and the model calls the tools.
package main

import (
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

var plugin = pdk.Plugin{
	Namespace:   "my-plugin", // Stored data belongs to this name, so settle it before you ship.
	Title:       "My plugin",
	Description: "A to-do list that you share with the agent.",
	Version:     "0.1.0",
	Fields:      []pdk.Field{{Key: "max_items", Title: "Maximum items", Default: 50, Min: new(1), Max: new(50)}},
	Frontend:    pdk.Frontend{Module: "my-plugin.v1", PublicFields: []string{"max_items"}},
	Handlers: []pdk.Handler{
		pdk.Action("list", list),
		pdk.Action("add", add),
		pdk.Action("mark", mark),
		pdk.Action("remove", remove),
		pdk.Tool("list_items", "Returns the user's to-do list. Changes nothing.", list),
		pdk.Tool("add_item", "Adds an item to the user's to-do list, and returns the list.", add),
	},
}

func init() { pdk.Register(plugin) }
func main() {}

type item struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
	Done bool   `json:"done"`
}

type todo struct {
	Items []item `json:"items"`
}

// list needs no user id: the host gives each user a storage of their own.
func list(c *pdk.Call, _ struct{}) (todo, error) {
	t := todo{Items: []item{}}
	_, err := c.Storage().Get("todo", &t)
	return t, err
}

// The tags make the tool's schema, and input is held to them before add runs.
type newItem struct {
	Text string `json:"text" min:"1" max:"200" description:"What is to be done."`
}

func add(c *pdk.Call, in newItem) (todo, error) {
	t, err := list(c, struct{}{})
	if err != nil {
		return t, err
	}
	text := strings.TrimSpace(in.Text)
	if text == "" {
		return t, pdk.Invalid("the item is blank")
	}
	if len(t.Items) >= c.Settings().Int("max_items") {
		return t, pdk.Invalid("the list is full")
	}
	var lastID int
	if _, err := c.Storage().Get("last_id", &lastID); err != nil {
		return t, err
	}
	// A call's writes are kept together, and only if it succeeds.
	if err := c.Storage().Put("last_id", lastID+1); err != nil {
		return t, err
	}
	t.Items = append(t.Items, item{ID: lastID + 1, Text: text})
	return t, c.Storage().Put("todo", t)
}

type marking struct {
	ID   int  `json:"id"`
	Done bool `json:"done"`
}

func mark(c *pdk.Call, in marking) (todo, error) {
	t, err := list(c, struct{}{})
	if err != nil {
		return t, err
	}
	i := slices.IndexFunc(t.Items, func(it item) bool { return it.ID == in.ID })
	if i < 0 {
		return t, pdk.Invalid("there is no item %d", in.ID)
	}
	t.Items[i].Done = in.Done
	return t, c.Storage().Put("todo", t)
}

type removal struct {
	ID int `json:"id"`
}

func remove(c *pdk.Call, in removal) (todo, error) {
	t, err := list(c, struct{}{})
	if err != nil {
		return t, err
	}
	t.Items = slices.DeleteFunc(t.Items, func(it item) bool { return it.ID == in.ID })
	return t, c.Storage().Put("todo", t)
}

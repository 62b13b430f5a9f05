package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

type threadFilter struct {
	IDs      []string        `json:"ids"`
	Status   string          `json:"status"`
	Metadata record.Metadata `json:"metadata"`
	Values   record.Metadata `json:"values"`
}

func (s *Server) findThreads(c *call, f threadFilter) ([]record.Thread, error) {
	if err := oneOf("status", f.Status, "idle", "busy", "interrupted", "error"); err != nil {
		return nil, err
	}
	for key := range f.Values {
		if key != "title" {
			return nil, invalid("Of a thread's values, only title can be searched.")
		}
	}
	all, err := s.app.Store.Threads(c.ctx, c.user.ID)
	return slices.DeleteFunc(all, func(t record.Thread) bool {
		return len(f.IDs) > 0 && !slices.Contains(f.IDs, t.ID) || f.Status != "" && f.Status != string(t.Status) ||
			!includes(t.Metadata, f.Metadata) || len(f.Values) > 0 && !includes(listedValues(t), f.Values)
	}), err
}

// includes reports whether have has every key of want, with an equal JSON value.
func includes(have, want record.Metadata) bool {
	for key, wanted := range want {
		var a, b any
		if !bytes.Equal(have[key], wanted) &&
			(json.Unmarshal(have[key], &a) != nil || json.Unmarshal(wanted, &b) != nil || !reflect.DeepEqual(a, b)) {
			return false
		}
	}
	return true
}

func (s *Server) countThreads(c *call) error {
	var filter threadFilter
	if err := c.bind(maxSmallBody, &filter); err != nil {
		return err
	}
	found, err := s.findThreads(c, filter)
	if err != nil {
		return err
	}
	return c.ok(len(found))
}

func (s *Server) searchThreads(c *call) error {
	query := struct {
		threadFilter
		window
		SortBy    string   `json:"sort_by"`
		SortOrder string   `json:"sort_order"`
		Select    []string `json:"select"` // a listing is small, so it is always whole
	}{window: window{Limit: 100}}
	if err := c.bind(maxSmallBody, &query); err != nil {
		return err
	}
	if err := cmp.Or(
		query.check(),
		oneOf("sort_by", query.SortBy, "updated_at", "state_updated_at", "created_at", "thread_id", "status"),
		oneOf("sort_order", query.SortOrder, "desc", "asc"),
	); err != nil {
		return err
	}
	found, err := s.findThreads(c, query.threadFilter)
	if err != nil {
		return err
	}
	slices.SortFunc(found, func(a, b record.Thread) int {
		return cmp.Or(compareThreads(query.SortBy, a, b), strings.Compare(a.ID, b.ID))
	})
	if query.SortOrder != "asc" {
		slices.Reverse(found)
	}
	return c.ok(page(query.window, found, listedThread))
}

func compareThreads(by string, a, b record.Thread) int {
	switch by {
	case "thread_id":
		return strings.Compare(a.ID, b.ID)
	case "status":
		return cmp.Compare(a.Status, b.Status)
	case "created_at":
		return a.CreatedAt.Compare(b.CreatedAt)
	}
	return a.UpdatedAt.Compare(b.UpdatedAt)
}

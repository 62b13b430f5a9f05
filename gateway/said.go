package gateway

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

const maxQuery = 200

// searchMessages finds words in what the caller and the agent have said.
func (s *Server) searchMessages(c *call) error {
	var body struct {
		Query  string `json:"query"`
		Cursor string `json:"cursor"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	if strings.TrimSpace(body.Query) == "" || utf8.RuneCountInString(body.Query) > maxQuery {
		return invalid("query must have 1 to %d characters.", maxQuery)
	}
	var after *app.SearchPlace
	if body.Cursor != "" {
		digits, id, _ := strings.Cut(body.Cursor, ".")
		nanoseconds, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return invalid("cursor must be the next_cursor of an earlier reply.")
		}
		after = &app.SearchPlace{UpdatedAt: time.Unix(0, nanoseconds), ThreadID: id}
	}
	results, next, err := s.app.SearchThreads(c.ctx, c.user.ID, body.Query, after)
	if err != nil {
		return err
	}
	reply := object{"next_cursor": nil, "data": each(results, func(r app.SearchResult) object {
		return object{"thread": listedThread(r.Thread), "matches": append([]agent.Found{}, r.Messages...)}
	})}
	if next != nil {
		reply["next_cursor"] = fmt.Sprintf("%d.%s", next.UpdatedAt.UnixNano(), next.ThreadID)
	}
	return c.ok(reply)
}

package gateway

import (
	"cmp"
	"strconv"

	"github.com/deerflow-wasm/deerflow/agent"
)

const maxMessagesPage = 200

type messageRow struct {
	// Seq is the message's place in the thread's latest state, from 1.
	Seq     int            `json:"seq"`
	Content *agent.Message `json:"content"`
}

// messagesPage gives the newest messages, or those before an earlier page, in the shape of DeerFlow's route.
func (s *Server) messagesPage(c *call) error {
	limit, err := strconv.Atoi(cmp.Or(c.query("limit"), "50"))
	if err != nil || limit < 1 || limit > maxMessagesPage {
		return invalid("limit must be an integer from 1 to %d.", maxMessagesPage)
	}
	before := 0
	if text := c.query("before_seq"); text != "" {
		before, err = strconv.Atoi(text)
		if err != nil || before < 1 {
			return invalid("before_seq must be a positive integer.")
		}
	}
	if err := unsupported("after_seq", c.query("after_seq") != ""); err != nil {
		return err
	}
	messages, first, err := s.app.Threads.Messages(c.ctx, c.threadKey(), before-1, limit)
	if err != nil {
		return err
	}
	rows := make([]messageRow, len(messages))
	for i := range rows {
		rows[i] = messageRow{first + i + 1, &messages[i]}
	}
	reply := object{"data": rows, "has_more": first > 0, "next_before_seq": nil}
	if first > 0 {
		reply["next_before_seq"] = first + 1
	}
	return c.ok(reply)
}

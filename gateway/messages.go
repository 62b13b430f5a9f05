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

// messagesPage gives the newest messages, or those before an earlier page, in the shape of DeerFlow's
// route. With them comes the rest of the thread as it was at the same moment.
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
	size, err := s.app.Threads.PageSize(c.ctx, c.threadKey(), before-1, limit)
	if err != nil {
		return err
	}
	return s.holding(c, stateFactor*size, func(c *call) error {
		page, err := s.app.Threads.Page(c.ctx, c.threadKey(), before-1, limit)
		if err != nil {
			return err
		}
		rows := make([]messageRow, len(page.State.Messages))
		for i := range rows {
			rows[i] = messageRow{page.First + i + 1, &page.State.Messages[i]}
		}
		page.State.Messages, page.State.ViewedImages = nil, nil
		reply := object{
			"data": rows, "has_more": page.First > 0, "next_before_seq": nil,
			"thread": threadAt(c.thread, page.Checkpoint), "checkpoint_id": page.ID, "usage": page.Usage,
		}
		if page.First > 0 {
			reply["next_before_seq"] = page.First + 1
		}
		return c.ok(reply)
	})
}

func (s *Server) switchBranch(c *call) error {
	var body struct {
		Tip string `json:"tip"`
	}
	if err := c.bind(maxSmallBody, &body); err != nil {
		return err
	}
	at, err := s.app.SwitchBranch(c.ctx, c.threadKey(), body.Tip)
	if err != nil {
		return missing(err, "Thread")
	}
	return c.ok(object{"checkpoint_id": at.ID})
}

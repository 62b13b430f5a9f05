package standin

import (
	"cmp"
	"context"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// Model gives the text of a reply, which is JSON if the request has a schema.
type Model func(hostfuncs.ModelRequest) (string, error)

// tokens counts one for every four bytes, or part of four.
func tokens(text string) int { return (len(text) + 3) / 4 }

// askModel holds the test's model to the rules of a real one: the budget, max_tokens, and a reply that is not empty.
func (s *Server) askModel(_ context.Context, c hostfuncs.Caller, grant hostfuncs.ModelGrant, request hostfuncs.ModelRequest) (hostfuncs.ModelReply, error) {
	reply := hostfuncs.ModelReply{Model: cmp.Or(grant.Name, "test")}
	usage, day := &reply.Usage, s.Now().Format(time.DateOnly)
	for _, m := range request.Messages {
		usage.InputTokens += tokens(m.Content)
	}
	var used int64
	var model Model
	s.with(c.UserID, func(u *user) { used, model = u.tokens[day], s.model })
	if used+int64(usage.InputTokens) >= grant.Budget() {
		return reply, hostfuncs.Errorf(hostfuncs.ErrLimit, "the request is over the user's daily budget of %d tokens", grant.Budget())
	}
	text, err := model(request)
	usage.OutputTokens = tokens(text)
	usage.TotalTokens = usage.InputTokens + usage.OutputTokens
	s.with(c.UserID, func(u *user) { u.tokens[day] += int64(usage.TotalTokens) })
	switch {
	case err != nil:
		return reply, err
	case text == "":
		return reply, hostfuncs.Errorf(hostfuncs.ErrFailed, "the model's reply is empty")
	case request.MaxTokens > 0 && usage.OutputTokens > request.MaxTokens:
		return reply, hostfuncs.Errorf(hostfuncs.ErrFailed, "the model's reply was cut off at max_tokens")
	case request.Schema != nil:
		reply.JSON = []byte(text)
	}
	reply.Text = text
	return reply, nil
}

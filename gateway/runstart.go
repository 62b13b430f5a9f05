package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/internal/runs"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

// startedRun is a run as the request that started it holds it. reader must be closed.
type startedRun struct {
	*runs.Run
	reader             runs.Stream
	cancelOnDisconnect bool
}

func (s *Server) createRun(c *call) error {
	run, err := s.startRun(c)
	if err != nil {
		return err
	}
	run.reader.Close()
	return c.ok(viewRun(run.Record()))
}

func (s *Server) streamRun(c *call) error {
	run, err := s.startRun(c)
	if err != nil {
		return err
	}
	defer run.reader.Close()
	return s.follow(c, run.Run, run.reader, nil, run.cancelOnDisconnect)
}

func (s *Server) waitRun(c *call) error {
	run, err := s.startRun(c)
	if err != nil {
		return err
	}
	run.reader.Close()
	return await(c, run.Run, run.cancelOnDisconnect)
}

func (s *Server) startRun(c *call) (*startedRun, error) {
	body, err := readRunBody(c)
	if err != nil {
		return nil, err
	}
	key := c.threadKey()
	temporary, exists := key.ThreadID == "", false
	if temporary {
		key.ThreadID = uuid.NewString()
	} else if _, err := s.parts.Store.Thread(c.ctx, key.UserID, key.ThreadID); err == nil {
		exists = true
	} else if body.IfNotExists != "create" {
		return nil, missing(err, "Thread")
	}
	req, err := s.request(c, key, body)
	if err != nil {
		return nil, err
	}
	if !exists {
		if _, err := s.addThread(c, key.ThreadID, nil); err != nil && !errors.Is(err, record.ErrExists) {
			return nil, err
		}
	}
	if temporary && body.OnCompletion != "keep" {
		req.Discard = func(ctx context.Context) { s.discardThread(ctx, key) }
	}
	run, reader, err := s.runner.Start(c.ctx, req)
	if err != nil {
		if temporary {
			s.discardThread(context.WithoutCancel(c.ctx), key)
		}
		if errors.Is(err, record.ErrTooManyRuns) {
			err = refuse(http.StatusTooManyRequests, "You have as many runs under way as are allowed (%d); wait for one to end, or cancel one.", req.Limit)
		}
		return nil, err
	}
	c.Header("Content-Location", c.prefix+"/api"+runLocation(run.Record()))
	return &startedRun{Run: run, reader: reader, cancelOnDisconnect: body.cancelsOnDisconnect()}, nil
}

// request makes the agent that body asks for, and describes its run.
func (s *Server) request(c *call, key agent.ThreadKey, body *runBody) (runs.Request, error) {
	options, input, err := body.settle()
	if err != nil {
		return runs.Request{}, err
	}
	input.Principal, input.ThreadID = c.principal(), key.ThreadID
	lead, err := s.parts.Agent(c.ctx, options)
	if err != nil {
		return runs.Request{}, cmp.Or(asRefusal(err), invalid("%s", err))
	}
	// The input is in the thread already, and the rest of "config" may hold secrets.
	recorded, err := json.Marshal(map[string]any{"context": options, "stream_mode": body.StreamMode})
	return runs.Request{
		Agent: lead, Input: input, Modes: body.StreamMode, Strategy: runs.Strategy(body.MultitaskStrategy),
		AssistantID: body.AssistantID, Metadata: body.Metadata, Options: recorded, Limit: s.parts.MaxRunsPerUser,
	}, err
}

func (s *Server) discardThread(ctx context.Context, key agent.ThreadKey) {
	if err := s.removeThread(ctx, key); err != nil {
		s.parts.Logger.ErrorContext(ctx, "cannot delete a temporary thread", "thread", key.ThreadID, "error", err)
	}
}

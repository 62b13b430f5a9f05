package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/internal/langgraph"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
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
	options, req, err := s.request(c, body)
	if err != nil {
		return nil, err
	}
	run, reader, err := s.app.StartRun(c.ctx, options, req)
	if errors.Is(err, record.ErrTooManyRuns) {
		return nil, refuse(http.StatusTooManyRequests, "You have as many runs under way as are allowed (%d); wait for one to end, or cancel one.", req.Limit).
			as("too_many_runs", "max", req.Limit)
	} else if err != nil {
		return nil, missing(err, "Thread")
	}
	s.keepAgent(c, req.Input.ThreadID, body.Metadata)
	s.carry(c, run)
	c.setHeader("Content-Location", c.prefix+"/api"+runLocation(run.Record()))
	return &startedRun{Run: run, reader: reader, cancelOnDisconnect: body.cancelsOnDisconnect()}, nil
}

// request describes the run that body asks for.
func (s *Server) request(c *call, body *runBody) (options app.AgentOptions, req runs.Request, err error) {
	threadID := c.threadKey().ThreadID
	req = runs.Request{
		Strategy: runs.Strategy(body.MultitaskStrategy), AssistantID: body.AssistantID, Metadata: body.Metadata,
		Limit: int(s.app.Config.Server.MaxRunsPerUser), CreateThread: threadID == "" || body.IfNotExists == "create",
	}
	var thread record.Thread
	switch {
	case threadID == "":
		threadID, req.Temporary = uuid.NewString(), body.OnCompletion != "keep"
	case req.CreateThread:
		if err = checkThreadID(threadID); err == nil {
			if thread, err = s.app.Store.Thread(c.ctx, c.user.ID, threadID); errors.Is(err, record.ErrNotFound) {
				err = nil
			}
		}
	default: // asked first, since a missing thread is the better thing to report
		thread, err = s.app.Store.Thread(c.ctx, c.user.ID, threadID)
	}
	if err != nil {
		return options, req, missing(err, "Thread")
	}
	options, req.Input, err = body.settle()
	if err != nil {
		return options, req, err
	}
	options.Name = cmp.Or(options.Name, app.AgentOf(body.Metadata), app.AgentOf(thread.Metadata))
	req.Input.Principal, req.Input.ThreadID = c.principal(), threadID
	req.Translate = func(runID string, send func(string, any)) func(agent.Event) {
		return (&langgraph.Translator{ThreadID: threadID, RunID: runID, Modes: body.StreamMode, Send: send}).Translate
	}
	// The input is in the thread already, and the rest of "config" may hold secrets.
	req.Options, err = json.Marshal(map[string]any{"stream_mode": body.StreamMode})
	return options, req, err
}

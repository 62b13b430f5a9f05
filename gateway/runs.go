package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

type runView struct {
	RunID             string           `json:"run_id"`
	ThreadID          string           `json:"thread_id"`
	AssistantID       string           `json:"assistant_id"`
	Status            record.RunStatus `json:"status"`
	Metadata          record.Metadata  `json:"metadata"`
	Kwargs            json.RawMessage  `json:"kwargs"`
	MultitaskStrategy string           `json:"multitask_strategy"`
	CreatedAt         time.Time        `json:"created_at"`
	UpdatedAt         time.Time        `json:"updated_at"`
}

func viewRun(r record.Run) runView {
	return runView{
		RunID: r.ID, ThreadID: r.ThreadID, AssistantID: r.AssistantID, Status: r.Status, Metadata: r.Metadata,
		Kwargs: r.Options, MultitaskStrategy: r.MultitaskStrategy, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	}
}

// runLocation is a run's path from the clients' base URL.
func runLocation(r record.Run) string {
	return "/threads/" + r.ThreadID + "/runs/" + r.ID
}

// findRun returns the run in the path.
func (s *Server) findRun(c *call) (runs.Handle, error) {
	run, err := s.app.Runs.Find(c.ctx, c.threadKey(), c.param("run_id"))
	return run, missing(err, "Run")
}

// runRecord is findRun for a handler that needs only the record.
func (s *Server) runRecord(c *call) (record.Run, error) {
	r, err := s.app.Runs.Record(c.ctx, c.threadKey(), c.param("run_id"))
	return r, missing(err, "Run")
}

func (s *Server) getRun(c *call) error {
	r, err := s.runRecord(c)
	if err != nil {
		return err
	}
	return c.ok(viewRun(r))
}

func (s *Server) listRuns(c *call) error {
	limit, badLimit := strconv.Atoi(cmp.Or(c.query("limit"), "10"))
	offset, badOffset := strconv.Atoi(cmp.Or(c.query("offset"), "0"))
	part, status := window{limit, offset}, c.query("status")
	if badLimit != nil || badOffset != nil {
		return invalid("limit and offset must be integers.")
	}
	if err := cmp.Or(part.check(), oneOf("status", status, "pending", "running", "success", "error", "timeout", "interrupted")); err != nil {
		return err
	}
	all, err := s.app.Store.Runs(c.ctx, c.user.ID, c.thread.ID)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(r record.Run) bool { return status != "" && status != string(r.Status) })
	slices.Reverse(all)
	return c.ok(page(part, all, viewRun))
}

func (s *Server) deleteRun(c *call) error {
	r, err := s.runRecord(c)
	if err != nil {
		return err
	}
	if r.Status == record.RunRunning {
		return refuse(http.StatusConflict, "The run is under way; cancel it first.")
	}
	if err := s.app.Store.RemoveRun(c.ctx, r.UserID, r.ThreadID, r.ID); err != nil {
		return err
	}
	s.app.Runs.Forget(r.ID)
	c.Writer.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) cancelRun(c *call) error {
	run, err := s.findRun(c)
	if err != nil {
		return err
	}
	wait, err := c.flag("wait")
	if err != nil {
		return err
	}
	if cancelled, err := cancelAsAsked(c, run); err != nil {
		return err
	} else if !cancelled {
		return refuse(http.StatusConflict, "The run has already ended.")
	}
	if !wait {
		c.Writer.WriteHeader(http.StatusAccepted)
		return nil
	}
	if _, err := run.Wait(c.ctx); err != nil {
		return err
	}
	c.Writer.WriteHeader(http.StatusNoContent)
	return nil
}

// cancelAsAsked carries out the query's action, and reports false if the run had ended.
func cancelAsAsked(c *call, run runs.Handle) (bool, error) {
	action := c.query("action")
	if err := oneOf("action", action, "interrupt", "rollback"); err != nil {
		return false, err
	}
	return run.Cancel(c.ctx, action == "rollback")
}

// runToJoin is findRun for a client that will wait on the run.
func (s *Server) runToJoin(c *call) (run runs.Handle, cancelOnDisconnect bool, err error) {
	run, err = s.findRun(c)
	if err == nil {
		cancelOnDisconnect, err = c.flag("cancel_on_disconnect")
	}
	return run, cancelOnDisconnect, err
}

func (s *Server) joinRun(c *call) error {
	run, cancel, err := s.runToJoin(c)
	if err != nil {
		return err
	}
	return await(c, run, cancel)
}

// await answers with the run's result when it has one. It reports a failed run with
// 200, as the clients expect: on a 5xx they would post the run again.
func await(c *call, run runs.Handle, cancelOnDisconnect bool) error {
	result, err := run.Wait(c.ctx)
	switch {
	case err != nil:
		if cancelOnDisconnect && c.ctx.Err() != nil {
			cancelUnwanted(c, run)
		}
		return err
	case result.Failure != nil:
		return c.ok(object{"__error__": runs.Problem(result.Failure)})
	}
	return c.ok(result.Values)
}

// cancelUnwanted is for a client that has left, so nobody can be told of a failure.
func cancelUnwanted(c *call, run runs.Handle) {
	_, _ = run.Cancel(context.WithoutCancel(c.ctx), false)
}

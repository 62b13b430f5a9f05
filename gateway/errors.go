package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// refusal is an error that is meant for the client.
type refusal struct {
	status     int
	message    string
	code       string // names the cause for a program, and for the workspace, which translates it
	values     object // are the parts of the message that vary
	retryAfter time.Duration
	repeated   bool // is one of a flood, of which only the first is audited
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

// as gives a refusal its code, and the values that a translation needs, as names and values in turn.
// A value whose name ends in "bytes" is shown as a size.
func (r *refusal) as(code string, values ...any) *refusal {
	r.code, r.values = code, object{}
	for pair := range slices.Chunk(values, 2) {
		r.values[fmt.Sprint(pair[0])] = pair[1]
	}
	return r
}

// asCause gives a refusal the code that err has, or else the one given, with its values.
func (r *refusal) asCause(err error, code string, values ...any) *refusal {
	if coded, ok := errors.AsType[*errcode.Error](err); ok {
		return r.as(coded.Code, coded.Values...)
	}
	return r.as(code, values...)
}

func invalid(format string, args ...any) *refusal {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

// missing turns record.ErrNotFound into a 404 that names what was looked for.
func missing(err error, what string) error {
	if !errors.Is(err, record.ErrNotFound) {
		return err
	}
	r := refuse(http.StatusNotFound, "%s not found.", what)
	if what == "Thread" {
		return r.as("thread_not_found")
	}
	return r.as("not_found")
}

// statuses are the other packages' errors whose text a client may see. One that has a code of its own, from
// package errcode, keeps that.
var statuses = []struct {
	err    error
	status int
	code   string
}{
	{agent.ErrInvalidInput, http.StatusUnprocessableEntity, "input_refused"},
	{agent.ErrNoCheckpoint, http.StatusNotFound, "not_found"},
	{agent.ErrChanged, http.StatusConflict, "thread_moved_on"},
	{agent.ErrBusy, http.StatusConflict, "thread_busy"},
	{agent.ErrNotSuspended, http.StatusConflict, "not_waiting"},
	{app.ErrTooManyWatchers, http.StatusTooManyRequests, "too_many_browsers"},
	{auth.ErrInvalid, http.StatusUnprocessableEntity, "input_refused"},
	{auth.ErrLinkSpent, http.StatusGone, "link_spent"},
	{auth.ErrNoPassword, http.StatusConflict, "no_password"},
	{auth.ErrRoleFromProvider, http.StatusConflict, "role_from_provider"},
	{auth.ErrRegistrationClosed, http.StatusForbidden, "registration_closed"},
	{auth.ErrSetupDone, http.StatusConflict, "setup_done"},
	{auth.ErrBusy, http.StatusServiceUnavailable, "server_busy"},
	{extensions.ErrInvalid, http.StatusUnprocessableEntity, "input_refused"},
	{memory.ErrInvalid, http.StatusUnprocessableEntity, "memory_invalid"},
	{memory.ErrNotFound, http.StatusNotFound, "not_found"},
	{prompt.ErrNoAgent, http.StatusNotFound, "agent_not_found"},
	{record.ErrExists, http.StatusConflict, "already_exists"},
	{record.ErrLastAdmin, http.StatusConflict, "last_admin"},
	{record.ErrNotFound, http.StatusNotFound, "not_found"},
	{runs.ErrClosed, http.StatusServiceUnavailable, "shutting_down"},
	{skills.ErrNotFound, http.StatusNotFound, "not_found"},
	{threadfiles.ErrPath, http.StatusBadRequest, "path_invalid"},
	{threadfiles.ErrDropped, http.StatusServiceUnavailable, "cut_short"},
	{threadfiles.ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
}

// asRefusal returns nil for an error that is the server's own fault.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "Request body exceeds %d KiB.", tooLarge.Limit>>10).as("over_limit", "bytes", tooLarge.Limit)
	}
	if throttled, ok := errors.AsType[*auth.ThrottledError](err); ok {
		r := &refusal{status: http.StatusTooManyRequests, message: err.Error(), retryAfter: throttled.RetryAfter}
		return r.as("throttled", "seconds", int(throttled.RetryAfter.Seconds()))
	}
	if full, ok := errors.AsType[*diskroom.Refusal](err); ok {
		text := full.Error()
		r := refuse(http.StatusInsufficientStorage, "%s.", strings.ToUpper(text[:1])+text[1:])
		if full.Limit == 0 {
			return r.as("disk_full", "used_bytes", max(0, full.Used))
		}
		return r.as("share_full", "used_bytes", max(0, full.Used), "bytes", full.Limit)
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return refuse(known.status, "%s", err).asCause(err, known.code)
		}
	}
	if _, ok := errors.AsType[*app.AgentError](err); ok {
		return invalid("%s", err).asCause(err, "agent_unavailable")
	}
	return nil
}

// statusClientGone is nginx's code for a request that the client gave up.
const statusClientGone = 499

const unavailable = "Storage is unavailable: the disk is full or the database is out of reach. Try again shortly."

// storageFailure is all that a caller learns of a failure of the disk or the database.
func storageFailure(err error) *refusal {
	switch {
	case errors.Is(err, record.ErrDamaged):
		return refuse(http.StatusServiceUnavailable, "Storage is unavailable: the database is damaged. The operator must restore a backup.").as("storage_damaged")
	case errors.Is(err, record.ErrOutcomeUnknown):
		return refuse(http.StatusServiceUnavailable, outcomeUnknown).as("outcome_unknown")
	}
	return refuse(http.StatusServiceUnavailable, unavailable).as("storage_unavailable")
}

const outcomeUnknown = "Storage is unavailable, and this change may or may not have been saved. Check before you try again."

func (s *Server) fail(c *call, err error) {
	r := asRefusal(err)
	switch {
	case r != nil && r.repeated:
	case r != nil:
		if r.status == http.StatusForbidden || r.status == http.StatusTooManyRequests || r.status == http.StatusInsufficientStorage {
			s.audit(c, "denial", "a request was refused", "method", c.Request.Method, "route", c.route, "reason", r.message)
		}
	case c.ctx.Err() != nil:
		r = refuse(statusClientGone, "The request was cancelled.")
	case errors.Is(err, record.ErrUnavailable), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		s.app.Logger.ErrorContext(c.ctx, "storage is unavailable", "method", c.Request.Method, "route", c.route, logs.Error(s.app.Logger, err))
		r = storageFailure(err)
	default:
		s.app.Logger.ErrorContext(c.ctx, "request failed", "method", c.Request.Method, "route", c.route, logs.Error(s.app.Logger, err))
		r = refuse(http.StatusInternalServerError, "Internal error; the server's log has the cause.").as("internal")
	}
	if c.Writer.status != 0 {
		return
	}
	switch r.status {
	case http.StatusUnauthorized:
		c.setHeader("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		c.setHeader("Retry-After", strconv.Itoa(max(1, int(r.retryAfter.Seconds()))))
	}
	body := object{"detail": r.message}
	if r.code != "" {
		body["code"] = r.code
	}
	if len(r.values) > 0 {
		body["values"] = r.values
	}
	if r.status == http.StatusUnauthorized && r.code != "" { // DeerFlow has this shape for it.
		body["detail"] = object{"code": r.code, "message": r.message}
	}
	_ = c.reply(r.status, body) // strings and numbers always encode
}

func (s *Server) recoverFrom(c *call) {
	if p := recover(); p != nil {
		s.fail(c, fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
	}
}

package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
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
)

// refusal is an error that is meant for the client.
type refusal struct {
	status     int
	message    string
	code       string // if set, "detail" is {code, message} and not the bare message
	retryAfter time.Duration
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *refusal {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

// missing turns record.ErrNotFound into a 404 that names what was looked for.
func missing(err error, what string) error {
	if errors.Is(err, record.ErrNotFound) {
		return refuse(http.StatusNotFound, "%s not found.", what)
	}
	return err
}

// statuses are the other packages' errors whose text a client may see.
var statuses = []struct {
	err    error
	status int
}{
	{agent.ErrInvalidInput, http.StatusUnprocessableEntity},
	{agent.ErrNoCheckpoint, http.StatusNotFound},
	{agent.ErrBusy, http.StatusConflict},
	{agent.ErrNotSuspended, http.StatusConflict},
	{auth.ErrInvalid, http.StatusUnprocessableEntity},
	{auth.ErrRegistrationClosed, http.StatusForbidden},
	{auth.ErrSetupDone, http.StatusConflict},
	{auth.ErrBusy, http.StatusServiceUnavailable},
	{extensions.ErrInvalid, http.StatusUnprocessableEntity},
	{memory.ErrInvalid, http.StatusUnprocessableEntity},
	{memory.ErrNotFound, http.StatusNotFound},
	{prompt.ErrNoAgent, http.StatusNotFound},
	{record.ErrExists, http.StatusConflict},
	{record.ErrNotFound, http.StatusNotFound},
	{runs.ErrClosed, http.StatusServiceUnavailable},
	{skills.ErrNotFound, http.StatusNotFound},
	{threadfiles.ErrPath, http.StatusBadRequest},
	{threadfiles.ErrDropped, http.StatusServiceUnavailable},
	{threadfiles.ErrTooLarge, http.StatusRequestEntityTooLarge},
}

// asRefusal returns nil for an error that is the server's own fault.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "Request body exceeds %d KiB.", tooLarge.Limit>>10)
	}
	if throttled, ok := errors.AsType[*auth.ThrottledError](err); ok {
		return &refusal{status: http.StatusTooManyRequests, message: err.Error(), retryAfter: throttled.RetryAfter}
	}
	if full, ok := errors.AsType[*diskroom.Refusal](err); ok {
		text := full.Error()
		return refuse(http.StatusInsufficientStorage, "%s.", strings.ToUpper(text[:1])+text[1:])
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return refuse(known.status, "%s", err)
		}
	}
	if _, ok := errors.AsType[*app.AgentError](err); ok {
		return invalid("%s", err)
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
		return refuse(http.StatusServiceUnavailable, "Storage is unavailable: the database is damaged. The operator must restore a backup.")
	case errors.Is(err, record.ErrOutcomeUnknown):
		return refuse(http.StatusServiceUnavailable, outcomeUnknown)
	}
	return refuse(http.StatusServiceUnavailable, unavailable)
}

const outcomeUnknown = "Storage is unavailable, and this change may or may not have been saved. Check before you try again."

func (s *Server) fail(c *call, err error) {
	r := asRefusal(err)
	switch {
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
		r = refuse(http.StatusInternalServerError, "Internal error; the server's log has the cause.")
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
	var detail any = r.message
	if r.code != "" {
		detail = object{"code": r.code, "message": r.message}
	}
	_ = c.reply(r.status, object{"detail": detail}) // strings always encode
}

func (s *Server) recoverFrom(c *call) {
	if p := recover(); p != nil {
		s.fail(c, fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
	}
}

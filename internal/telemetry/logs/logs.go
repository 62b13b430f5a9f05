// Package logs makes the server's logger, which adds the request's ID to each
// record and keeps the audit log.
//
// A record is an audit event if it is given the attribute "audit", which names the
// event. So a package needs only slog to write one.
package logs

import (
	"context"
	"errors"
	"io"
	"log/slog"
)

// Options configure a logger. The zero value writes text, from Info up.
type Options struct {
	Level slog.Level
	JSON  bool
	// Audit, if set, takes the audit events as JSON lines. They then stay out of the
	// main log unless they are warnings. If not, it has them, whatever Level is.
	Audit io.Writer
}

// New returns a logger that writes to w.
func New(w io.Writer, o Options) *slog.Logger {
	h := handler{level: o.Level, main: slog.NewTextHandler(w, nil)}
	if o.JSON {
		h.main = slog.NewJSONHandler(w, nil)
	}
	if o.Audit != nil {
		h.audit = slog.NewJSONHandler(o.Audit, nil)
	}
	return slog.New(h)
}

type requestKey struct{}

// WithRequestID names the request that all work under ctx is done for.
func WithRequestID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, requestKey{}, id)
}

// RequestID gives the ID that WithRequestID set, or "".
func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestKey{}).(string)
	return id
}

type handler struct {
	level       slog.Level
	main, audit slog.Handler // audit may be nil
}

// Enabled can't tell an audit event from another record at its level.
func (h handler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= min(h.level, slog.LevelInfo)
}

func (h handler) Handle(ctx context.Context, record slog.Record) (err error) {
	isAudit := false
	record.Attrs(func(a slog.Attr) bool {
		isAudit = a.Key == "audit"
		return !isAudit
	})
	if id := RequestID(ctx); id != "" {
		record = record.Clone()
		record.AddAttrs(slog.String("request_id", id))
	}
	if isAudit && h.audit != nil {
		// An event that the audit log can't take goes to the main one.
		err = h.audit.Handle(ctx, record)
		if err == nil && record.Level < max(h.level, slog.LevelWarn) {
			return nil
		}
	}
	if isAudit || record.Level >= h.level {
		err = errors.Join(err, h.main.Handle(ctx, record))
	}
	return err
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return h.derive(func(inner slog.Handler) slog.Handler { return inner.WithAttrs(attrs) })
}

func (h handler) WithGroup(name string) slog.Handler {
	return h.derive(func(inner slog.Handler) slog.Handler { return inner.WithGroup(name) })
}

func (h handler) derive(with func(slog.Handler) slog.Handler) handler {
	h.main = with(h.main)
	if h.audit != nil {
		h.audit = with(h.audit)
	}
	return h
}

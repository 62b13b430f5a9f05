package hostfuncs

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
)

// What one call may add to the server's log.
const (
	maxLogBytes   = 64 << 10
	maxLogRecords = 256
	maxLogDenials = 8 // Denials are counted separately, so that a full log cannot hide one.
)

type logBudget struct {
	bytes, records, denials int
	full, storeFailed       bool
}

// Log writes a guest's message to the server's log. Past 256 messages or 64 KiB
// in one call, it says so once and drops the rest.
func (s *Session) Log(level slog.Level, text []byte) {
	if s.log.full || !s.host.logger.Enabled(context.Background(), level) {
		return
	}
	room := maxLogBytes - s.log.bytes
	if s.log.records < maxLogRecords && room > 0 {
		// The text is an attribute, never the message: every handler quotes
		// those, so a guest can't forge a line or send escapes to a terminal.
		kept := bytes.TrimRight(text[:min(len(text), room)], "\r\n")
		s.record(level, "plugin log", "text", strings.ToValidUTF8(string(kept), "\uFFFD"))
	}
	s.log.records++
	s.log.bytes += len(text)
	if s.log.records > maxLogRecords || s.log.bytes > maxLogBytes {
		s.log.full = true
		s.record(slog.LevelWarn, "plugin log is over the limit of 256 messages or 64 KiB a call; the rest is dropped")
	}
}

func writeLog(_ context.Context, s *Session, args [][]byte) ([]byte, error) {
	var level slog.Level
	if len(args[0]) > len("error") || level.UnmarshalText(args[0]) != nil {
		return nil, errorf(statusInvalid, "a log level is debug, info, warn or error")
	}
	s.Log(level, args[1])
	return nil, nil
}

// reported tells the operator if err is a denial or a limit, and returns it.
func (s *Session) reported(err error) error {
	denial, ok := errors.AsType[*statusError](err)
	if !ok || denial.status != statusDenied && denial.status != statusLimit || s.log.denials == maxLogDenials {
		return err
	}
	s.log.denials++
	attrs := []any{"audit", "denial", "reason", denial.text}
	if denial.toAllow != "" {
		attrs = append(attrs, "to_allow", denial.toAllow)
	}
	s.record(slog.LevelWarn, "plugin was denied", attrs...)
	return err
}

// StorageFailed reports whether the store returned an error during the call. If the
// handler then failed, that is the host's fault and not the plugin's.
func (s *Session) StorageFailed() bool { return s.log.storeFailed }

func (s *Session) record(level slog.Level, message string, attrs ...any) {
	call := []any{"during", kindInstall}
	if s.call.Kind != kindInstall {
		call = []any{s.call.Kind, s.call.Name, "user", s.call.Principal.UserID}
	}
	if s.call.RequestID != "" {
		attrs = append(attrs, "request_id", s.call.RequestID)
	}
	s.host.logger.Log(context.Background(), level, message, append(call, attrs...)...)
}

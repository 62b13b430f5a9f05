package hostfuncs

import (
	"context"
	"errors"
	"fmt"
)

// The first byte of a host function's reply.
const (
	statusOK byte = iota
	statusFailed
	statusInvalid
	statusDenied
	statusLimit
	statusNotFound
	statusTimeout
)

// Status gives the byte that tells a guest what kind of error err is: 0 none,
// 1 failed, 2 invalid argument, 3 denied, 4 over a limit, 5 not found, 6 timed out.
func Status(err error) byte {
	if err == nil {
		return statusOK
	}
	if known, ok := errors.AsType[*statusError](err); ok {
		return known.status
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return statusTimeout
	}
	return statusFailed
}

type statusError struct {
	status byte
	text   string
	// toAllow is, for a denial, the operator's YAML that would lift it.
	toAllow string
	// kind, if set, is the exported error that this one is.
	kind error
}

func (e *statusError) Error() string { return e.text }

func (e *statusError) Unwrap() error { return e.kind }

func errorf(status byte, format string, args ...any) error {
	return &statusError{status: status, text: fmt.Sprintf(format, args...)}
}

// notAsked denies what no grant could allow, because the plugin doesn't declare it.
func notAsked(what string) error {
	return errorf(statusDenied, "%s is denied: the plugin's permissions do not ask for it", what)
}

// notGranted denies what the operator could allow by granting need.
func notGranted(what string, need Permissions) error {
	var has Grant
	if len(need.Secrets) > 0 { // need's hosts are then only where the secret is to go
		has.HTTP = need.HTTP
	}
	return &statusError{status: statusDenied, text: what + " is denied: the operator has not granted it", toAllow: has.Missing(need)}
}

// require denies a power unless it is both asked for and granted. need is the least that has it.
func (s *Session) require(what string, need Permissions, has func(Permissions) bool) error {
	switch {
	case has(s.host.allowed):
		return nil
	case has(s.host.asked) || s.host.config.CannotAsk:
		return s.reported(notGranted(what, need))
	}
	return s.reported(notAsked(what))
}

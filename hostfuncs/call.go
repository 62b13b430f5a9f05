package hostfuncs

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/identity"
)

func readHandler(_ context.Context, s *Session, _ [][]byte) ([]byte, error) {
	name := make([]byte, 0, len(s.call.Kind)+1+len(s.call.Name))
	return append(append(append(name, s.call.Kind...), '/'), s.call.Name...), nil
}

func readCall(_ context.Context, s *Session, _ [][]byte) ([]byte, error) {
	type job struct {
		Key     string    `json:"key"`
		Due     time.Time `json:"due"`
		Attempt int       `json:"attempt"`
	}
	call := struct {
		Kind     string `json:"kind"`
		Name     string `json:"name"`
		ThreadID string `json:"thread_id,omitempty"`
		Job      job    `json:"job,omitzero"`
	}{Kind: s.call.Kind, Name: s.call.Name, ThreadID: s.call.ThreadID}
	if j := s.call.Job; j != nil {
		call.Job = job{j.Key, j.Due, j.Failures + 1}
	}
	return json.Marshal(call)
}

func readPrincipal(_ context.Context, s *Session, _ [][]byte) ([]byte, error) {
	principal := s.call.Principal
	if !s.call.SeesRoles {
		principal = identity.Principal{UserID: principal.UserID}
	}
	if principal.Roles == nil {
		principal.Roles = []string{}
	}
	return json.Marshal(principal)
}

func readGrants(_ context.Context, s *Session, _ [][]byte) ([]byte, error) {
	return json.Marshal(s.host.allowed)
}

func readRemaining(ctx context.Context, _ *Session, _ [][]byte) ([]byte, error) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return nil, errorf(statusNotFound, "the call has no deadline")
	}
	return strconv.AppendInt(nil, max(0, time.Until(deadline).Milliseconds()), 10), nil
}

package hostfuncs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
)

// maxRunKeys is how many of a user's latest keyed runs are remembered. It is over two days of limits.daily_runs.
const maxRunKeys = 256

// keyedRun ties a key, within its conversation, to the run that the first request with it started.
type keyedRun struct {
	Digest string `json:"digest"`
	RunID  string `json:"run_id"`
}

// startOnce gives the run that was started with the key, or else what start gives. It locks the
// user's scope, so no other call can be starting the same run.
func (s *Session) startOnce(ctx context.Context, key string, request RunRequest, start func() ([]byte, error)) ([]byte, error) {
	if err := s.lockRecords(ctx); err != nil {
		return nil, err
	}
	known, err := readRecord[[]keyedRun](ctx, s, recordRunKeys)
	if err != nil {
		return nil, err
	}
	digest := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q%q", request.ThreadID, key)))
	if i := slices.IndexFunc(known, func(k keyedRun) bool { return k.Digest == digest }); i >= 0 {
		// A run that is not found has gone with its conversation, and its key is free again.
		if earlier, err := getRun(ctx, s, [][]byte{[]byte(request.ThreadID), []byte(known[i].RunID)}); Status(err) != statusNotFound {
			return earlier, err
		}
	}
	reply, err := start()
	if err == nil {
		known = slices.Insert(known, 0, keyedRun{digest, request.RunID})
		s.writeRecord(recordRunKeys, known[:min(len(known), maxRunKeys)])
	}
	return reply, err
}
